"""The column that determines the split, and the recognition of split names such as `train` and `test`."""

import re
from dataclasses import replace
from enum import IntEnum, auto

import pyarrow as pa

from nbcore.data.column_names import split_column_name
from nbcore.data.conversion import factorize_column
from nbcore.data.features import require_columns
from nbcore.data.role_reasons import RoleReason
from nbcore.data.table import RawTable
from nbcore.errors import InputError
from nbcore.formatting.strings import quote_text
from nbcore.settings import Settings


class Partition(IntEnum):
    """The part of a dataset that a split name refers to."""

    TRAIN = auto()
    VALIDATION = auto()
    TEST = auto()


_PARTITION_BY_WORD = (
    dict.fromkeys(("train", "training", "trn"), Partition.TRAIN)
    | dict.fromkeys(("val", "valid", "validation", "dev", "development"), Partition.VALIDATION)
    | dict.fromkeys(("test", "testing", "tst", "holdout", "eval", "evaluation"), Partition.TEST)
)
# `train` and `test` can be ordinary values too, so only a column with such a name is recognized without a setting.
_SPLIT_COLUMN_PATTERN = re.compile(
    r"(?i)(.*[ _.-])?(splits?|partition)([ _.-].*)?|(data|sub)?[ _]?set|data[ _]?type|usage|fold|train.?test"
)


def parse_partition(cell: str, column: str) -> Partition | None:
    """Return the partition that `cell` names, or None. A flag `column` such as `is_test` holds true and false."""
    flag = cell.strip().casefold()
    is_flag = flag in ("true", "1", "yes", "false", "0", "no")
    words = split_column_name(column if is_flag else cell)
    partitions = {_PARTITION_BY_WORD[word] for word in words if word in _PARTITION_BY_WORD}
    if len(partitions) != 1:
        return None
    [partition] = partitions
    if flag in ("false", "0", "no"):
        return Partition.TEST if partition is Partition.TRAIN else Partition.TRAIN
    return partition


def find_split_name_column(cells: pa.Table, label: str | None) -> str | None:
    """Return the first column other than `label` that assigns every row to a split, with training rows and others."""
    for name in cells.column_names:
        if name != label and _SPLIT_COLUMN_PATTERN.fullmatch(name):
            partitions = set()
            for cell in factorize_column(cells[name])[0]:
                partitions.add(parse_partition(cell.as_py(), name))
                if None in partitions:
                    break
            else:
                if Partition.TRAIN in partitions and len(partitions) > 1:
                    return name
    return None


def exclude_split_columns(table: RawTable, settings: Settings) -> tuple[RawTable, Settings]:
    """Return `table` and `settings` changed so that a column that splits the rows is not the label or a feature."""
    exclusions = {}
    if settings.reader_version > 1 and (name := find_split_name_column(table.cells, settings.label)):
        exclusions[name] = RoleReason.SPLIT_NAMES
    if (column := settings.split_column) is not None:
        require_columns(table.cells, [column])
        if column == settings.label:
            raise InputError(
                f"Column {quote_text(column)} cannot be both the label and the split column; choose another for one."
            )
        exclusions[column] = RoleReason.SPLIT_COLUMN
        settings = settings.with_changes(
            features=settings.features and tuple(name for name in settings.features if name != column),
            kinds={name: kind for name, kind in settings.kinds.items() if name != column},
        )
    return replace(table, declared_exclusions=table.declared_exclusions | exclusions), settings
