"""One-line description of an example."""

from collections.abc import Mapping

from nbcore.data.example import Example
from nbcore.formatting.numbers import format_number
from nbcore.formatting.strings import format_list, quote_text, truncate_name

_MAX_MESSAGE_LENGTH = 1000
_SIGNIFICANT_DIGITS = 6


def summarize_example(example: Example, max_values: int = 6, *, column_names: Mapping[str, str]) -> str:
    """Return the start of the message, followed by `column = value` for at most `max_values` non-missing values.

    `column_names` is the setting of that name.
    """
    assignments = []
    for column, value in example.values.items():
        if value is not None:
            value_text = quote_text(value) if isinstance(value, str) else format_number(value, _SIGNIFICANT_DIGITS)
            assignments.append(f"{truncate_name(column_names.get(column) or column)} = {value_text}")
    message = " ".join(example.message[:_MAX_MESSAGE_LENGTH].split())
    return " · ".join(filter(None, [message, format_list(assignments, max_values)]))
