"""The JSON header of a model file: its schema and validation. Field names are part of the file format."""

from itertools import pairwise
from typing import Annotated

from msgspec import Meta, Struct

from nbcore.data.feature_kinds import COUNT_BLOCK_NAME
from nbcore.data.typed_labels import LabelType
from nbcore.errors import InputError
from nbcore.io.signatures import MODEL_HEADER_MEMBER
from nbcore.limits import MAX_COLUMNS, MAX_COUNT_MATRIX_CELLS
from nbcore.model.calibration import Calibration
from nbcore.model.review import ReviewRule
from nbcore.model.transforms import ColumnTransform, LogTransform, QuantileBins
from nbcore.persistence.archive import MAX_JSON_BYTES, ArchiveReader, decode_json_member, require_valid
from nbcore.persistence.sklearn_record import SklearnRecord
from nbcore.settings import ColumnKind, Settings

MODEL_FORMAT_NAME = "nbexplain model"
MODEL_FORMAT_VERSION = 2
# Integers up to this value are exact in float64.
MAX_COUNT = 2**53
# A Gaussian stores n, mean and m2.
MOMENT_COUNT = 3

_Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)]


class _FormatIdentifier(Struct):
    format: str
    version: Annotated[int, Meta(ge=1)]


class ColumnRecord(Struct, omit_defaults=True):
    """One feature column and its transform."""

    name: str
    kind: ColumnKind
    # The number of categories or bins.
    terms: _Count = 0
    log_unit: Annotated[float, Meta(gt=0)] | None = None
    bin_edges: tuple[float, ...] | None = None
    # The count columns that this text feature stands for.
    count_columns: tuple[str, ...] = ()
    # Whether a missing cell of this categorical column is the category `no`.
    missing_is_absent: bool = False

    @property
    def transform(self) -> ColumnTransform | None:
        if self.bin_edges is not None:
            return QuantileBins(self.bin_edges)
        return None if self.log_unit is None else LogTransform(self.log_unit)


class ModelHeader(_FormatIdentifier):
    """Everything in a model file except the vocabularies and the arrays."""

    written_by: str
    classes: Annotated[tuple[str, ...], Meta(min_length=2)]
    # The number of training rows in each class.
    class_rows: list[_Count]
    columns: Annotated[list[ColumnRecord], Meta(min_length=1, max_length=MAX_COLUMNS)]
    # The size of the vocabulary that the text columns share.
    words: _Count
    settings: Settings
    calibration: Calibration | None = None
    review_rule: ReviewRule | None = None
    # The type of the labels, if the model was fitted in Python.
    label_type: LabelType | None = None
    # None unless the model was imported from scikit-learn.
    sklearn: SklearnRecord | None = None


def check_model_size(header: ModelHeader) -> None:
    """Raise InputError if the arrays that `header` describes exceed `MAX_COUNT_MATRIX_CELLS`."""
    term_count = header.words + sum(column.terms or MOMENT_COUNT for column in header.columns if column.kind != "text")
    if len(header.classes) * term_count > MAX_COUNT_MATRIX_CELLS:
        raise InputError(
            f"The model has {len(header.classes):,} classes × {term_count:,} terms, over the limit of "
            f"{MAX_COUNT_MATRIX_CELLS:,} counts in a model file; train it with fewer classes or terms."
        )


def read_model_header(archive: ArchiveReader) -> ModelHeader:
    """Decode and validate the header. The format and version are checked first, as they determine the schema."""
    content = archive.read_bounded(MODEL_HEADER_MEMBER, MAX_JSON_BYTES)
    identifier = decode_json_member(content, _FormatIdentifier)
    if identifier.format != MODEL_FORMAT_NAME:
        raise InputError(f"The file's format is not {MODEL_FORMAT_NAME!r}; choose a model file that nbexplain wrote.")
    if identifier.version > MODEL_FORMAT_VERSION:
        raise InputError(
            f"The model file is in format version {identifier.version}, newer than version {MODEL_FORMAT_VERSION} "
            "that this release reads; upgrade nbexplain to open it."
        )
    header = decode_json_member(content, ModelHeader)
    check_model_size(header)
    _validate_header(header)
    if header.version == 1:
        header.settings = header.settings.with_changes(reader_version=1)
    return header


def _validate_header(header: ModelHeader) -> None:
    columns = header.columns
    require_valid(len(set(header.classes)) == len(header.classes), "classes contains a duplicate")
    require_valid(len(header.class_rows) == len(header.classes), "class_rows and classes differ in length")
    require_valid(0 < sum(header.class_rows) <= MAX_COUNT, f"class_rows sums to {sum(header.class_rows):,}")
    require_valid(len({column.name for column in columns}) == len(columns), "columns contains a duplicate name")
    require_valid(
        (header.review_rule is None) == (header.settings.max_error is None),
        "only one of review_rule and max_error is present",
    )
    if header.sklearn:
        is_plain = not (header.calibration or any(column.transform for column in columns))
        require_valid(is_plain, "an imported model has a calibration or a transform")
        has_count_columns = any(column.count_columns for column in columns)
        require_valid(not (header.sklearn.analyzer and has_count_columns), "count_columns has an analyzer")
    has_text = any(column.kind == "text" for column in columns)
    require_valid(has_text or not header.words, f"words is {header.words:,} but there is no text column")
    for index, column in enumerate(columns):
        subject = f"the {column.kind} column at index {index}"
        require_valid(column.transform is None or column.kind == "number", f"{subject} has a transform")
        count_columns = column.count_columns
        is_block = column.name == COUNT_BLOCK_NAME and column.kind == "text"
        require_valid(column.kind != "count", f"{subject} is outside a count block")
        require_valid(
            not count_columns or (is_block and len(set(count_columns)) == len(count_columns)),
            f"{subject} has invalid count_columns",
        )
        if column.bin_edges is None:
            require_valid(not column.terms or column.kind == "category", f"{subject} has {column.terms:,} terms")
        else:
            is_increasing = all(low < high for low, high in pairwise(column.bin_edges))
            require_valid(
                is_increasing and column.terms == len(column.bin_edges) + 1, f"{subject} has invalid bin_edges"
            )
