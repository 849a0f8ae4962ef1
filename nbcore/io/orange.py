"""Orange's column declarations: a row of types and a row of flags under the header, or prefixes such as `cD#name`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from nbcore.data.conversion import NA_MARKERS
from nbcore.data.role_reasons import RoleReason
from nbcore.data.table import RawTable
from nbcore.settings import ColumnKind

_KIND_BY_TYPE: dict[str, ColumnKind | None] = {
    **dict.fromkeys(("c", "continuous", "numeric"), "number"),
    **dict.fromkeys(("d", "discrete", "categorical"), "category"),
    **dict.fromkeys(("s", "string", "text", "t", "time", "basket")),
}
_STRING_TYPES = ("s", "string", "text")
_FLAG_NAMES = {"c": "class", "m": "meta", "i": "ignore", "w": "weight"}
# Tokens are separated by spaces that no backslash escapes.
_TOKEN_PATTERN = re.compile(r"(?:\\ |\S)+")
_PREFIXED_NAME_PATTERN = re.compile(r"(?=[cmiCDST]{1,2}#)([cmi]?)([CDST]?)([cmi]?)#(\S.*)")


@dataclass(frozen=True)
class OrangeColumn:
    """The declaration of one column. `type_name` is a keyword, or the values of a category."""

    name: str
    type_name: str
    flags: frozenset[str]


def _parse_flags(cell: str) -> frozenset[str]:
    return frozenset(_FLAG_NAMES.get(flag, flag) for flag in _TOKEN_PATTERN.findall(cell))


def parse_declaration_rows(rows: Sequence[Sequence[str]]) -> list[OrangeColumn]:
    """Return the columns that the first three of `rows` declare, or an empty list if they are not Orange's header."""
    if len(rows) < 3 or len(rows[0]) < 2 or any(any(row[len(rows[0]) :]) for row in rows[1:3]):
        return []
    names, type_names, flag_cells = ([*row, *[""] * len(rows[0])][: len(rows[0])] for row in rows[:3])
    has_type_keyword = not _KIND_BY_TYPE.keys().isdisjoint(type_names)
    if not has_type_keyword and "class" not in flag_cells:
        return []
    columns = list(map(OrangeColumn, names, type_names, map(_parse_flags, flag_cells), strict=True))
    flags = {flag for column in columns for flag in column.flags if "=" not in flag}
    has_valid_types = all(name in _KIND_BY_TYPE or not name or " " in name for name in type_names)
    is_well_formed = has_valid_types and flags <= set(_FLAG_NAMES.values())
    if "class" in flag_cells:
        # Otherwise, these are two title rows above a header with a column called `class`.
        return columns if has_type_keyword or (is_well_formed and all(names)) else []
    # Rows of single letters, such as `c d` and `m i`, may be data.
    may_be_data = all(len(cell) == 1 for cell in flag_cells)
    return columns if is_well_formed and not may_be_data else []


def parse_prefixed_names(names: Sequence[str]) -> list[OrangeColumn]:
    """Return the columns that `names` declare by prefixes, or an empty list if they have none."""
    matches = [_PREFIXED_NAME_PATTERN.fullmatch(name) for name in names]
    if not any(matches):
        return []
    columns = [
        OrangeColumn(match[4], match[2].lower(), _parse_flags(match[1] or match[3]))
        if match
        else OrangeColumn(name, "", frozenset())
        for name, match in zip(names, matches, strict=True)
    ]
    # One name such as `C#skills` is not evidence of the convention.
    has_prefixes = sum(map(bool, matches)) > 1 or any("class" in column.flags for column in columns)
    return columns if has_prefixes else []


def apply_orange_columns(table: RawTable, declarations: Sequence[OrangeColumn]) -> RawTable:
    """Return `table` with the label, kinds and exclusions of `declarations`, which has an item for each column."""
    columns = dict(zip(table.cells.column_names, declarations, strict=True))
    label = next((name for name, column in columns.items() if "class" in column.flags), None)
    non_features = [name for name, column in columns.items() if not column.flags.isdisjoint(_FLAG_NAMES.values())]
    # Orange stores the text of a corpus as metadata, and may mark it with `include=True`.
    text_columns = [name for name in non_features if "include=True" in columns[name].flags]
    if not text_columns and len(non_features) == len(columns):
        strings = (name for name, column in columns.items() if column.type_name in _STRING_TYPES)
        text_columns = [name for name in strings if "meta" in columns[name].flags]
    kinds = {
        name: "category" if " " in column.type_name else _KIND_BY_TYPE.get(column.type_name)
        for name, column in columns.items()
    }
    return replace(
        table,
        declared_label=label,
        declared_kinds={name: kind for name, kind in kinds.items() if kind},
        declared_exclusions={
            name: RoleReason.DECLARED_METADATA for name in non_features if name != label and name not in text_columns
        },
        declared_keep_na=tuple(
            name for name, column in columns.items() if not set(column.type_name.split()).isdisjoint(NA_MARKERS)
        ),
    )
