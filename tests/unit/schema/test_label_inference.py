"""The choice of the label from the whole table, and close calls."""

from dataclasses import replace

import numpy as np
import pytest

from nbcore.data.diagnostics.schema import LabelAmbiguous, LabelGuessed
from nbcore.data.role_reasons import RoleReason
from nbcore.errors import InputError
from nbcore.io.reader import read_table
from nbcore.schema.dataset_builder import build_dataset
from nbcore.settings import Settings
from tests.support.diagnostics import get_diagnostic
from tests.support.tables import build_dataset_from_columns, encode_one_hot, generate_noise_texts, serialize_columns

ROW_COUNT = 200
RNG = np.random.default_rng(0)
TEXTS = generate_noise_texts(ROW_COUNT)
SIZES = RNG.normal(size=ROW_COUNT).round(3)


def draw_values(*values):
    return RNG.choice(values, ROW_COUNT)


def draw_flag_columns(*names):
    return {name: draw_values(0, 1) for name in names}


def list_label_warnings(dataset):
    return [item for item in dataset.notes if isinstance(item, LabelAmbiguous | LabelGuessed)]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (
            draw_flag_columns("cough", "fever", "toxic_look", "target_rash", "nausea")
            | {"illness": draw_values("cold", "flu", "mumps")},
            "illness",
        ),
        (
            {name: RNG.poisson(2, ROW_COUNT) for name in (*map("w{}".format, range(30)), "spam", "class")}
            | draw_flag_columns("label", "target")
            | {f"v{index}": RNG.poisson(2, ROW_COUNT) for index in range(30)}
            | draw_flag_columns("junk"),
            "junk",
        ),
        (draw_flag_columns("a", "b", "label", "c", "d"), "label"),
        (
            {"size": SIZES}
            | {f"rating_{aspect}": draw_values(1, 2, 3, 4, 5) for aspect in ("food", "staff", "price")}
            | {"returned": draw_values("yes", "no")},
            "returned",
        ),
        (
            {"size": SIZES, "approved_loan": draw_values(0, 1)}
            | encode_one_hot(draw_values("red", "blue", "green"), "color_")
            | encode_one_hot(draw_values("f", "m"), "sex_"),
            "approved_loan",
        ),
        ({"text": TEXTS, "team": (teams := draw_values("a", "b", "c")), "queue": np.char.add("q", teams)}, "queue"),
        ({"size": SIZES, "own label jam": [""] * ROW_COUNT, "spend": draw_values("low", "high")}, "spend"),
        ({"size": SIZES, "spend": draw_values("low", "high"), "extra": ["?"] * ROW_COUNT}, "spend"),
    ],
)
def test_clear_label_is_chosen_without_a_warning(columns, expected):
    dataset = build_dataset_from_columns(columns)
    assert (dataset.label_column, list_label_warnings(dataset)) == (expected, [])


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"text": TEXTS, "emotion": draw_values("joy", "fear"), "topic": draw_values("a", "b")}, ["topic", "emotion"]),
        ({"plan": draw_values("a", "b"), "size": SIZES, "region": draw_values("n", "s")}, ["region", "plan"]),
        (
            {"party": draw_values("left", "right")} | {f"bill{index}": draw_values("y", "n") for index in range(8)},
            ["party", "bill7"],
        ),
    ],
)
def test_close_call_is_reported(columns, expected):
    ambiguous = get_diagnostic(build_dataset_from_columns(columns).notes, LabelAmbiguous)
    assert [ambiguous.column, *ambiguous.alternatives] == expected


def test_empty_column_with_a_label_name_makes_the_label_a_guess():
    dataset = build_dataset_from_columns({"text": TEXTS, "source": draw_values("a", "b"), "label": [""] * ROW_COUNT})
    assert get_diagnostic(dataset.notes, LabelGuessed).column == "source"
    with pytest.raises(InputError, match="“label” is empty"):
        build_dataset_from_columns({"text": TEXTS, "size": SIZES, "label": [""] * ROW_COUNT})


@pytest.mark.parametrize(
    ("file_format", "first_name", "expected"),
    [("Orange", "class", "b"), ("ARFF", "a", "b"), ("ARFF", "class", "class")],
)
def test_declared_label_is_chosen_unless_an_arff_attribute_has_a_label_name(file_format, first_name, expected):
    content = serialize_columns({first_name: draw_values("p", "q"), "size": SIZES, "b": draw_values("r", "s")})
    table = replace(read_table(content, "", Settings()), format=file_format, declared_label="b")
    dataset = build_dataset(table, Settings())
    assert (dataset.label_column, list_label_warnings(dataset)) == (expected, [])


def test_declared_exclusion_is_neither_label_nor_feature_unless_selected():
    content = serialize_columns({"size": SIZES, "team": draw_values("p", "q"), "label": draw_values("r", "s")})
    table = replace(read_table(content, "", Settings()), declared_exclusions={"label": RoleReason.HIDDEN})
    dataset = build_dataset(table, Settings())
    assert (dataset.label_column, list(dataset.features.kinds)) == ("team", ["size"])
    assert dataset.roles[2].reason is RoleReason.HIDDEN
    assert list(build_dataset(table, Settings(features=("label",))).features.kinds) == ["label"]


def test_headerless_flag_with_reason_column_is_label():
    flags = draw_values(0, 1)
    columns = {"a": draw_values("gj", "bc", "ks"), "b": flags, "c": np.where(flags, "", "*"), "d": TEXTS}
    assert build_dataset_from_columns(columns, has_header=False).label_column == "column_2"


def test_headerless_label_follows_string_key():
    columns = {"a": [f"{index}.json" for index in range(ROW_COUNT)], "b": draw_values("mostly-true", "half", "untrue")}
    columns |= {"c": TEXTS, "d": draw_values("red", "blue"), "e": SIZES}
    assert build_dataset_from_columns(columns, has_header=False).label_column == "column_2"


def test_boolean_column_is_not_part_of_numeric_one_hot_label():
    emotions = draw_values("anger", "fear", "joy", "unclear")
    flags = encode_one_hot(emotions)
    columns = {"text": TEXTS, "unclear": np.arange(ROW_COUNT) < 3}
    columns |= {name: np.where(columns["unclear"], 0, flags[name]) for name in ("anger", "fear", "joy")}
    columns["calm"] = np.where(columns["unclear"], 0, flags["unclear"])
    assert build_dataset_from_columns(columns).classes == ("anger", "calm", "fear", "joy")
