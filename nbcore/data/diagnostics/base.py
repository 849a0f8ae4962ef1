"""The base class of diagnostics, the types of their text fields, and redaction."""

from collections.abc import Container, Mapping
from enum import Enum, IntEnum, auto
from typing import Any, get_args

import numpy as np
from msgspec import Struct
from msgspec.structs import fields, replace


class Severity(IntEnum):
    """How much a diagnostic matters, in ascending order."""

    INFO = 0
    NOTICE = 1
    WARNING = 2
    ERROR = 3


class Redacted(Enum):
    """The sentinel that `redact_cell_values` substitutes for a cell value."""

    VALUE = auto()


# Every text field of a diagnostic has one of these types, never plain `str`.
# `CellValue` is any private text from the input file, which includes sheet names and archive member names.
type CellValue = str | Redacted
type ColumnName = str
type ClassName = str
type EncodingName = str


class Diagnostic(Struct, frozen=True, eq=False, kw_only=True):
    """One finding. `row_indices` index the dataset rows that it concerns, if they are known."""

    row_indices: np.ndarray | None = None

    @property
    def severity(self) -> Severity:
        """Subclasses override this with a class attribute, or with a property if it depends on their fields."""
        return Severity.NOTICE


def redact_cell_values[T: Diagnostic](diagnostic: T, public_values: Container[str] = ()) -> T:
    """Return a copy in which each `CellValue` that is not in `public_values` is `Redacted.VALUE`."""

    def redact_value(value: Any) -> Any:
        if isinstance(value, Diagnostic):
            return redact_cell_values(value, public_values)
        if isinstance(value, tuple):
            return tuple(map(redact_value, value))
        return value if value is None or value in public_values else Redacted.VALUE

    names = [item.name for item in fields(diagnostic) if _contains_type(item.type, CellValue)]
    return replace(diagnostic, **{name: redact_value(getattr(diagnostic, name)) for name in names})


def apply_column_names[T: Diagnostic](diagnostic: T, column_names: Mapping[str, str]) -> T:
    """Return a copy for display, in which each `ColumnName` is replaced by its entry in `column_names`, if any."""

    def rename_value(value: Any) -> Any:
        if isinstance(value, Diagnostic):
            return apply_column_names(value, column_names)
        if isinstance(value, tuple):
            return tuple(map(rename_value, value))
        if isinstance(value, dict):
            return {rename_value(column): item for column, item in value.items()}
        return column_names.get(value) or value

    names = [item.name for item in fields(diagnostic) if _contains_type(item.type, ColumnName)]
    return replace(diagnostic, **{name: rename_value(getattr(diagnostic, name)) for name in names})


def _contains_type(annotation: Any, text_type: Any) -> bool:
    """A nested diagnostic may contain any type."""
    return annotation in (text_type, Diagnostic) or any(
        _contains_type(item, text_type) for item in get_args(annotation)
    )
