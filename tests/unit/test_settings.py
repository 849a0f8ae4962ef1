"""Validation and command-line options, as derived from the declarations of the settings."""

import math
import re
from argparse import ArgumentParser
from dataclasses import dataclass, fields

import pytest

from nbcore import InputError, Settings
from nbcore.cli import arguments
from nbcore.setting_specs import CliOption, Scope, SettingSpec, Stage, declare_setting
from nbcore.settings import get_setting_names


def parse_options(command_line):
    parser = ArgumentParser()
    arguments.add_settings_arguments(parser)
    return arguments.parse_setting_overrides(parser.parse_args(command_line.split()))


@pytest.mark.parametrize(
    ("overrides", "expected_message"),
    [
        ({"alpha": -1}, "alpha cannot be negative (-1); use a number that is at least 0 and at most 1e+12."),
        ({"alpha": math.inf}, "alpha cannot be inf"),
        ({"test_size": math.nan}, "test_size cannot be nan"),
        ({"seed": 2**32}, "seed cannot be 4294967296; use an integer that is at least 0 and at most 4294967295."),
        ({"min_count": 0}, "min_count cannot be 0; use an integer that is at least 1."),
        ({"threshold": 0}, "threshold cannot be 0; use a number that is above 0 and below 1."),
        ({"threshold": 1}, "threshold cannot be 1"),
        ({"ngrams": (3, 7)}, "An item of ngrams cannot be 7"),
        ({"split": None}, "split cannot be None; choose 'stratified' or 'shuffle' or 'time'"),
        ({"kinds": {"age": "date"}}, "kinds['age'] cannot be 'date'"),
        ({"priors": "equal"}, "priors cannot be 'equal'"),
        ({"priors": {"a": -1, "b": 2}}, "priors['a'] cannot be negative"),
        ({"priors": {"a": 0.5, "b": 0.6}}, "priors add up to 1.1"),
    ],
)
def test_settings_reject_invalid_value(overrides, expected_message):
    with pytest.raises(InputError, match=re.escape(expected_message)):
        Settings(**overrides)


def test_settings_accept_inclusive_bounds():
    overrides = {"alpha": 0, "test_size": 0, "seed": 2**32 - 1, "ngrams": (2, 6), "variance_floor": 100}
    assert Settings(**overrides).get_overrides() == overrides


def test_settings_are_grouped_by_stage_and_scope():
    expected_values = {"split": "stratified", "day_first": None, "test_file": None, "test_size": 0.2, "seed": 3}
    assert Settings(seed=3).get_stage_values(Stage.SPLIT) == expected_values
    assert get_setting_names(Scope.CLASSES, Scope.TERMS) == ("class_map", "banned", "catch", "class_names")


def test_options_parse_each_type():
    assert parse_options("") == {}
    assert parse_options(r"--no-header --separator \t --features a,b --kind a=b=text --kind c=number --seed 0") == {
        "header": False,
        "separator": "\t",
        "features": ["a", "b"],
        "kinds": {"a=b": "text", "c": "number"},
        "seed": 0,
    }


def test_new_setting_gets_option_from_its_declaration(monkeypatch):
    @dataclass
    class ExtendedSettings:
        use_weights: bool = declare_setting(False, Stage.MODEL, Scope.GENERAL, option=CliOption())
        sizes: tuple[int, ...] = declare_setting((), Stage.MODEL, Scope.GENERAL, option=CliOption())
        costs: dict[str, float] = declare_setting({}, Stage.DECISION, Scope.CLASSES, option=CliOption())  # noqa: RUF009

    specs = {setting.name: SettingSpec.from_field(setting) for setting in fields(ExtendedSettings)}
    monkeypatch.setattr(arguments, "SETTING_SPECS", specs)
    overrides = parse_options("--use-weights --sizes 2,3 --costs spam=0.5")
    assert overrides == {"use_weights": True, "sizes": [2, 3], "costs": {"spam": 0.5}}
    with pytest.raises(InputError, match="--sizes cannot hold 'x'"):
        parse_options("--sizes x")
