"""Command-line options shared by the subcommands. The options of settings are derived from `SETTING_SPECS`."""

import json
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nbcore.errors import InputError
from nbcore.setting_specs import CliOption, Scope, SettingSpec
from nbcore.settings import SETTING_SPECS, Settings


def add_settings_arguments(parser: ArgumentParser, **help_overrides: str) -> None:
    """Add `--settings` and each setting's option to `parser`. `help_overrides` maps setting names to help texts."""
    general_group = parser.add_argument_group("settings")
    reader_group = parser.add_argument_group("reading, where the file was misread")
    for name, spec in SETTING_SPECS.items():
        if spec.option and spec.flag:
            group = reader_group if spec.scope in (Scope.FILE_FORMAT, Scope.SHEET) else general_group
            help_text = help_overrides.get(name) or _format_help(spec, spec.option)
            group.add_argument(spec.flag, dest=name, help=help_text, **_get_parser_options(spec, spec.option))
    general_group.add_argument(
        "--settings", metavar="FILE.json", type=Path, help="any settings; the other options override it"
    )


def _format_help(spec: SettingSpec, option: CliOption) -> str:
    help_text = option.help.replace("%", "%%")
    if spec.default in (None, (), {}) or isinstance(spec.default, bool):
        return help_text
    default = f"default {spec.default:g}" if isinstance(spec.default, float) else f"default {spec.default}"
    return f"{help_text} ({default})" if help_text else default


def _get_parser_options(spec: SettingSpec, option: CliOption) -> dict[str, Any]:
    """Return the `add_argument` keywords for the type of `spec`. An option that is not given parses to None."""
    if spec.container_type is dict:
        return {"metavar": option.metavar, "action": "append"}
    if spec.container_type is tuple:
        return {"metavar": option.metavar}
    if spec.item_type is bool:
        return {"action": BooleanOptionalAction}
    convert: Callable[[str], Any] = _unescape_tabs if spec.name == "separator" else spec.item_type
    return {"metavar": option.metavar, "type": convert, "choices": spec.choices or None}


def _unescape_tabs(text: str) -> str:
    return text.replace("\\t", "\t")


def add_json_argument(parser: ArgumentParser) -> None:
    """Add `--json` to `parser`."""
    parser.add_argument("--json", action="store_true", help="print JSON instead of a summary")


def parse_setting_overrides(arguments: Namespace) -> dict[str, Any]:
    """Return only the settings that the user gave. Options take precedence over the `--settings` file."""
    overrides = _read_settings_file(arguments.settings) if arguments.settings else {}
    for name, spec in SETTING_SPECS.items():
        if not spec.option or (value := getattr(arguments, name)) is None:
            continue
        if spec.container_type is dict:
            file_entries = overrides.get(name)
            value = _parse_mapping_option(spec, value, file_entries if isinstance(file_entries, dict) else {})
        elif spec.container_type is tuple:
            value = [_convert_item(spec, item.strip()) for item in value.split(",") if item.strip()]
        overrides[name] = value
    return overrides


def _read_settings_file(path: Path) -> dict[str, Any]:
    try:
        return parse_json_object(path.read_bytes(), f"The settings file {path}")
    except OSError as error:
        raise InputError(f"Cannot read --settings {path} ({error.strerror}); check the path.") from None


def _parse_mapping_option(spec: SettingSpec, assignments: list[str], initial: dict[str, Any]) -> dict[str, Any]:
    """Return `initial` updated with `assignments`, each of the form KEY=VALUE."""
    entries = dict(initial)
    for assignment in assignments:
        key, _, item = assignment.rpartition("=")
        if not key or (spec.item_choices and item not in spec.item_choices):
            key_name = ((spec.option and spec.option.metavar) or "KEY").partition("=")[0]
            forms = " or ".join(f"{key_name}={choice}" for choice in spec.item_choices or ["VALUE"])
            raise InputError(f"{spec.flag} cannot be {assignment!r}; write {forms}.")
        entries[key] = None if spec.allows_null_items and not item else _convert_item(spec, item)
    return entries


def _convert_item(spec: SettingSpec, text: str) -> Any:
    try:
        return spec.item_type(text)
    except ValueError:
        raise InputError(f"{spec.flag} cannot hold {text!r}; use values of type {spec.item_type.__name__}.") from None


def parse_settings_arguments(arguments: Namespace) -> Settings:
    """Return the defaults with the user's overrides applied."""
    return Settings.from_dict(parse_setting_overrides(arguments))


def list_test_file_paths(arguments: Namespace) -> list[Path]:
    """Return the path of the test file, if there is one, which an output must not overwrite."""
    test_file = parse_setting_overrides(arguments).get("test_file")
    return [Path(test_file)] if isinstance(test_file, str) else []


def parse_json_object(source: str | bytes, source_name: str) -> dict[str, Any]:
    """Parse `source` as a JSON object. `source_name` is the subject of the error message."""
    try:
        value = json.loads(source)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source_name} is not valid JSON ({error}); correct it.") from None
    if not isinstance(value, dict):
        raise InputError(f'{source_name} must be a JSON object, such as {{"name": 1}}.')
    return value
