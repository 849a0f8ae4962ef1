"""Generate a Python script or shell command that reproduces a run. User text is quoted by repr, shlex or JSON."""

import json
import shlex
from dataclasses import MISSING, dataclass, fields

from nbcore.data.edits import Edit
from nbcore.setting_specs import Scope
from nbcore.settings import SETTING_SPECS, Settings
from nbcore.training.study import apply_term_bans

SETTINGS_FILE = "settings.json"
# Scalar settings are passed as options. Containers and file format settings go in SETTINGS_FILE.
_FLAGS_BY_SETTING = {
    name: spec.flag
    for name, spec in SETTING_SPECS.items()
    if spec.flag and spec.container_type is None and spec.scope not in (Scope.FILE_FORMAT, Scope.SHEET)
}


@dataclass(frozen=True)
class ShellCommand:
    """A `command` for a POSIX shell, and what it cannot express as options."""

    command: str
    # The content of SETTINGS_FILE, or None if the options cover every setting.
    settings_file_content: str | None
    # The number of added, relabeled or dropped rows. The command line has no option for them.
    omitted_edit_count: int


def generate_python_script(path: str, settings: Settings, edits: tuple[Edit, ...] = ()) -> str:
    """Return a script that runs `settings` and `edits` on the dataset at `path`."""
    lines = ["from nbcore import Settings, Study"]
    if edits:
        lines.append("from nbcore.data.edits import Edit")
    if any(edit.example for edit in edits):
        lines.append("from nbcore.data.example import Example")
    lines.append("")
    if arguments := _format_keyword_arguments(settings):
        lines += ["settings = Settings(", *(f"    {argument}," for argument in arguments), ")"]
    else:
        lines.append("settings = Settings()")
    if edits:
        lines += ["teaching = (", *(f"    Edit({', '.join(_format_keyword_arguments(edit))})," for edit in edits), ")"]
    run_arguments = "settings, teaching" if edits else "settings"
    lines.append(f"run = Study.of_path({path!r}, settings).run({run_arguments})")
    has_test_rows = settings.test_size or not settings.uses_test_size
    lines.append("print(run.evaluation.accuracy)" if has_test_rows else "print(run.model.prior)")
    return "\n".join(lines) + "\n"


def generate_shell_command(path: str, settings: Settings, edits: tuple[Edit, ...] = ()) -> ShellCommand:
    """Return the `nbexplain evaluate` command for `path` and `settings`. Of `edits`, only term bans are included."""
    overrides = apply_term_bans(settings, edits).get_overrides()
    arguments = ["nbexplain", "evaluate", f"./{path}" if path.startswith("-") else path]
    for name, flag in _FLAGS_BY_SETTING.items():
        # A line break or control character is unsafe to paste into a terminal, so it stays in the settings file.
        if overrides.get(name) is True:
            del overrides[name]
            arguments.append(flag)
        elif name in overrides and str(overrides[name]).isprintable():
            value = str(overrides.pop(name))
            arguments += [f"{flag}={value}"] if value.startswith("-") else [flag, value]
    if overrides:
        arguments += ["--settings", SETTINGS_FILE]
    return ShellCommand(
        command=shlex.join(arguments),
        settings_file_content=format_settings_json(overrides) if overrides else None,
        omitted_edit_count=sum(edit.action != "ban" for edit in edits),
    )


def format_settings_json(overrides: dict[str, object]) -> str:
    """Return `overrides` as the content of a `--settings` file."""
    return json.dumps(overrides, indent=2, ensure_ascii=False) + "\n"


def _format_keyword_arguments(instance: Settings | Edit) -> list[str]:
    """Return `name=repr` for each field of `instance` that differs from its default."""
    arguments = []
    for field in fields(instance):
        value = getattr(instance, field.name)
        default = field.default if field.default_factory is MISSING else field.default_factory()
        if value != default:
            arguments.append(f"{field.name}={value!r}")
    return arguments
