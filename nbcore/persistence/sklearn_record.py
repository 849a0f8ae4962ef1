"""The `sklearn` record in the header of an imported model's file. It holds data only, never the name of a callable."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from nbcore.errors import InputError
from nbcore.model.sklearn_origin import CategoryEncoding, SklearnOrigin
from nbcore.model.term_counts import TermCounts
from nbcore.model.term_weighting import TermWeighting
from nbcore.persistence.archive import ArchiveReader, build_corrupt_file_error, require_valid
from nbcore.text.sklearn_tokenizer import AnalyzerOptions, SklearnTokenizer

# Bounds the number of terms per character of a message.
MAX_NGRAM_SIZE = 32

_IDF_MEMBER = "idf.f64"
_IDF_DTYPE = np.dtype("<f8")
# An IDF is at most 1 + ln(rows), and its square must not overflow in float32.
_IDF_RANGE = 1e-9, 1e9


class WeightingRecord(Struct):
    """The parameters of `TfidfTransformer`. With `use_idf`, the archive has the member `idf.f64`."""

    use_idf: bool
    sublinear_tf: bool
    norm: Literal["l1", "l2"] | None
    dtype: Literal["float32", "float64"]


class SklearnRecord(Struct, omit_defaults=True):
    """The fields of `SklearnOrigin`. `steps` is only displayed."""

    steps: Annotated[tuple[Annotated[str, Meta(max_length=200)], ...], Meta(max_length=3)]
    analyzer: AnalyzerOptions | None = None
    weighting: WeightingRecord | None = None
    normalizes_complement: bool = False
    accepts_fractions: bool = False
    requires_binary_counts: bool = False
    class_weights: dict[str, Annotated[float, Meta(ge=0)]] = {}
    category_encodings: dict[str, CategoryEncoding] = {}


def build_sklearn_record(origin: SklearnOrigin) -> SklearnRecord:
    """Return the record of `origin`. Raise InputError if a model file cannot hold its tokenizer."""
    tokenizer, weighting = origin.tokenizer, origin.weighting
    if tokenizer and tokenizer.custom_code:
        raise InputError(
            f"Cannot save this model: its {origin.steps[0]} calls your code ({tokenizer.custom_code}), and a model "
            "file holds no code; use it in this process, or apply that code to the text before the pipeline."
        )
    if tokenizer and tokenizer.options.ngram_range[1] > MAX_NGRAM_SIZE:
        raise InputError(
            f"Cannot save this model: its {origin.steps[0]} has ngram_range={tokenizer.options.ngram_range}, "
            f"over the limit of {MAX_NGRAM_SIZE}; fit it with shorter n-grams."
        )
    return SklearnRecord(
        steps=origin.steps,
        analyzer=tokenizer.options if tokenizer else None,
        weighting=WeightingRecord(weighting.idf is not None, weighting.sublinear_tf, weighting.norm, weighting.dtype)
        if weighting
        else None,
        normalizes_complement=origin.normalizes_complement,
        accepts_fractions=origin.accepts_fractions,
        requires_binary_counts=origin.requires_binary_counts,
        class_weights=origin.class_weights,
        category_encodings=origin.category_encodings,
    )


def build_sklearn_members(origin: SklearnOrigin | None) -> dict[str, bytes]:
    """Return the archive members that hold the arrays of `origin`."""
    if origin is None or origin.weighting is None or origin.weighting.idf is None:
        return {}
    return {_IDF_MEMBER: origin.weighting.idf.astype(_IDF_DTYPE).tobytes()}


def read_sklearn_origin(
    archive: ArchiveReader,
    record: SklearnRecord,
    class_rows: Mapping[str, int],
    term_count: int,
    category_counts: Mapping[str, TermCounts],
) -> SklearnOrigin:
    """Validate `record` against the model's `class_rows`, `term_count` and `category_counts`, and convert it."""
    if record.analyzer:
        _validate_analyzer(record.analyzer)
    require_valid(
        not record.class_weights
        or all(np.ceil(record.class_weights.get(name, 0)) == count for name, count in class_rows.items()),
        "class_weights and class_rows differ",
    )
    require_valid(record.category_encodings.keys() == category_counts.keys(), "category_encodings and columns differ")
    for column, encoding in record.category_encodings.items():
        categories = category_counts[column].vocabulary.ids
        targets = {*encoding.aliases.values(), encoding.missing, encoding.unknown} - {None}
        require_valid(
            encoding.size == len(categories) and targets <= categories.keys(),
            "category_encodings and the categories differ",
        )
    return SklearnOrigin(
        steps=record.steps,
        term_count=term_count,
        tokenizer=SklearnTokenizer(options=record.analyzer) if record.analyzer else None,
        weighting=_read_weighting(archive, record.weighting, term_count) if record.weighting else None,
        normalizes_complement=record.normalizes_complement,
        accepts_fractions=record.accepts_fractions,
        requires_binary_counts=record.requires_binary_counts,
        class_weights=record.class_weights,
        category_encodings=record.category_encodings,
    )


def _validate_analyzer(options: AnalyzerOptions) -> None:
    min_size, max_size = options.ngram_range
    require_valid(1 <= min_size <= max_size <= MAX_NGRAM_SIZE, f"ngram_range is {options.ngram_range}")
    try:
        group_count = re.compile(options.token_pattern).groups
    except re.error, OverflowError, RecursionError:
        raise build_corrupt_file_error("token_pattern is not a regular expression") from None
    require_valid(group_count <= 1, f"token_pattern has {group_count} capturing groups")


def _read_weighting(archive: ArchiveReader, record: WeightingRecord, term_count: int) -> TermWeighting:
    idf = None
    if record.use_idf:
        idf = np.frombuffer(archive.read_exact(_IDF_MEMBER, term_count * _IDF_DTYPE.itemsize), _IDF_DTYPE)
        min_idf, max_idf = _IDF_RANGE
        require_valid(((idf >= min_idf) & (idf <= max_idf)).all(), f"{_IDF_MEMBER} contains an invalid weight")
    return TermWeighting(idf, record.sublinear_tf, record.norm, record.dtype)
