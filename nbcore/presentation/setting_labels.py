"""Display labels and formatted values of settings."""

from typing import Any

from nbcore.formatting.numbers import format_exact_percent
from nbcore.formatting.strings import format_list, isolate_bidi_text
from nbcore.settings import SETTING_SPECS, Settings

_MAX_LIST_ITEMS = 30


def get_setting_label(name: str) -> str:
    """Return the display label of the setting `name`."""
    return SETTING_SPECS[name].label


def format_setting_value(settings: Settings, name: str) -> str:
    """Return the value of the setting `name` in `settings` as plain text."""
    spec = SETTING_SPECS[name]
    value = getattr(settings, name)
    if value in (None, (), {}):
        return "automatic" if spec.is_inferred else "none"
    return format_exact_percent(value) if spec.is_percentage else _format_value(value)


def _format_value(value: Any) -> str:
    match value:
        case bool():
            return "on" if value else "off"
        case float():
            return f"{value:g}"
        case dict():
            entries = [f"{isolate_bidi_text(key)}: {_format_value(item)}" for key, item in value.items()]
            return format_list(entries, _MAX_LIST_ITEMS)
        case tuple():
            return format_list([_format_value(item) for item in value], _MAX_LIST_ITEMS)
    return isolate_bidi_text(str(value)).replace("\t", "tab")
