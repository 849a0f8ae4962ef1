"""Reader for the LIBSVM (SVMlight) format: a label followed by `index:value` pairs."""

import re

import numpy as np
import pyarrow as pa

from nbcore.data.conversion import build_string_array
from nbcore.data.label_sets import join_label_set
from nbcore.data.role_reasons import RoleReason
from nbcore.data.table import RawTable
from nbcore.errors import InputError, LineError
from nbcore.io.decoding import TextSource, list_head_lines
from nbcore.limits import MAX_COLUMNS, MAX_GRID_CELLS, check_row_count
from nbcore.settings import ColumnKind, Settings

_FEATURE_PREFIX = "feature_"
_FEATURE_NAME_PATTERN = re.compile(rf"{_FEATURE_PREFIX}([0-9]{{1,10}})")
_PAIR_PATTERN = r"[0-9]{1,10}:[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?!\S)"
# A row of a multi-label file may have no label.
_LINE_PATTERN = re.compile(rf"(?P<label>[^\s:]+(?!\S))?(?:\s+qid:(?P<qid>\S+))?(?P<pairs>(?:\s*{_PAIR_PATTERN})*+)")
_MIN_MATCHING_LINE_FRACTION = 0.8
_MAX_COUNT = np.iinfo(np.int32).max


def is_libsvm(head: str) -> bool:
    """Return whether `head`, the start of a file, consists of LIBSVM rows."""
    lines = [line for line in map(_strip_comment, list_head_lines(head)) if line]
    pair_counts = [match["pairs"].count(":") for match in map(_LINE_PATTERN.fullmatch, lines) if match]
    # One pair in every row may be a time of day.
    return max(pair_counts, default=0) > 1 and len(pair_counts) >= _MIN_MATCHING_LINE_FRACTION * len(lines)


def _strip_comment(line: str) -> str:
    return line.partition("#")[0].strip()


def read_libsvm(text: TextSource, settings: Settings) -> RawTable:
    """Return a column for each index that occurs in `text` or that `settings` names. An absent value is 0."""
    labels = []
    query_ids = []
    row_pairs = []
    for line_number, line in text.iter_lines():
        if not (content := _strip_comment(line)):
            continue
        if not (match := _LINE_PATTERN.fullmatch(content)):
            raise LineError(line_number, "is not a label followed by index:value pairs; correct it or remove it.")
        labels.append(join_label_set(label.removeprefix("+") for label in (match["label"] or "").split(",")))
        query_ids.append(match["qid"] or "")
        row_pairs.append(match["pairs"])
        if text.source.enforce_limits:
            check_row_count(len(labels))
    indices, values = np.fromstring(" ".join(row_pairs).replace(":", " "), sep=" ").reshape(-1, 2).T
    # A file to score may lack an index that the model uses.
    configured_matches = map(_FEATURE_NAME_PATTERN.fullmatch, (*(settings.features or ()), *settings.kinds))
    feature_indices = np.union1d(indices, [int(match[1]) for match in configured_matches if match])
    _check_table_size(len(labels), len(feature_indices))
    is_count = ((values >= 0) & (values <= _MAX_COUNT) & (values == np.floor(values))).all()
    matrix = np.zeros((len(feature_indices), len(labels)), np.int32 if is_count else np.float64)
    row_indices = np.repeat(np.arange(len(labels)), [pairs.count(":") for pairs in row_pairs])
    matrix[np.searchsorted(feature_indices, indices), row_indices] = values
    features = {f"{_FEATURE_PREFIX}{index:.0f}": column for index, column in zip(feature_indices, matrix, strict=True)}
    metadata = {"qid": build_string_array(query_ids)} if any(query_ids) else {}
    kind: ColumnKind = "count" if is_count else "number"
    return RawTable(
        pa.table({"label": build_string_array(labels), **metadata, **features}),
        format="LIBSVM",
        encoding=text.encoding,
        declared_kinds=dict.fromkeys(features, kind),
        declared_label="label",
        declared_exclusions=dict.fromkeys(metadata, RoleReason.DECLARED_METADATA),
    )


def _check_table_size(row_count: int, feature_count: int) -> None:
    if feature_count >= MAX_COLUMNS or row_count * feature_count > MAX_GRID_CELLS:
        raise InputError(
            f"The LIBSVM file has {row_count:,} rows and {feature_count:,} distinct feature indices, over the limit of "
            f"{MAX_COLUMNS:,} columns or {MAX_GRID_CELLS:,} cells; keep the most frequent features, "
            "or use the original text."
        )
