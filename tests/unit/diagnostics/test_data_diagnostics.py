"""Redaction and formatting of every diagnostic class."""

from datetime import UTC, datetime

import pytest
from msgspec.structs import fields

from nbcore.data.diagnostics.base import (
    CellValue,
    ClassName,
    ColumnName,
    Diagnostic,
    EncodingName,
    Redacted,
    Severity,
    redact_cell_values,
)
from nbcore.data.diagnostics.reading import SheetSelected
from nbcore.data.diagnostics.schema import NonNumericCells
from nbcore.data.role_reasons import RoleReason
from nbcore.data.table import ColumnRole
from nbcore.presentation.diagnostics import format_diagnostic
from nbcore.presentation.roles import format_role_reason
from nbcore.settings import ColumnKind

SECRET = "secret”value"
# Plain `str` is absent on purpose: a text field must declare whether it is private.
VALUES_BY_TYPE = {
    CellValue: SECRET,
    CellValue | None: SECRET,
    tuple[CellValue, ...]: (SECRET, SECRET),
    ColumnName: "age",
    ColumnName | None: "age",
    tuple[ColumnName, ...]: ("age",),
    dict[ColumnName, int]: {"age": 2},
    dict[ColumnName, ColumnKind]: {"age": "number"},
    ClassName: "spam",
    tuple[ClassName, ...]: ("spam",),
    EncodingName: "cp1252",
    RoleReason: RoleReason.IDENTIFIER,
    int: 2,
    tuple[int, ...]: (2, 3),
    float: 0.5,
    bool: True,
    datetime | float: datetime(2025, 4, 3, tzinfo=UTC),
    Diagnostic: SheetSelected(SECRET, (SECRET,)),
}


def list_subclasses(base):
    return [item for subclass in base.__subclasses__() for item in (subclass, *list_subclasses(subclass))]


@pytest.mark.parametrize("diagnostic_type", list_subclasses(Diagnostic))
def test_redaction_hides_every_cell_value_and_nothing_else(diagnostic_type):
    values = {
        field.name: VALUES_BY_TYPE[field.type] for field in fields(diagnostic_type) if field.name != "row_indices"
    }
    public_values = {name: value for name, value in values.items() if SECRET not in repr(value)}
    diagnostic = diagnostic_type(**values)

    redacted = redact_cell_values(diagnostic)

    assert ("secret" in format_diagnostic(diagnostic)) == (public_values != values)
    assert "secret" not in format_diagnostic(redacted) + repr(redacted)
    assert {name: getattr(redacted, name) for name in public_values} == public_values
    assert isinstance(redacted.severity, Severity)


def test_redaction_keeps_public_values_and_absent_values():
    redacted = redact_cell_values(SheetSelected("spam", ("payroll", "age")), {"spam", "age"})
    assert (redacted.sheet, redacted.alternatives) == ("spam", (Redacted.VALUE, "age"))
    assert redact_cell_values(NonNumericCells("age", 1)).example is None


def test_format_role_reason_is_distinct_for_every_reason():
    descriptions = {format_role_reason(ColumnRole("age", None, "number", reason)) for reason in RoleReason}
    assert len(descriptions) == len(RoleReason)
