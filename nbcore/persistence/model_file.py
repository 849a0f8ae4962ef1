"""The model file: JSON and raw arrays, so that loading one executes no code. See docs/model-file.md.

Every format version must stay readable: a change to what is written needs a new `MODEL_FORMAT_VERSION` and fixture.
"""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.feature_kinds import (
    COUNT_BLOCK_NAME,
    FeatureKinds,
    get_count_columns,
    get_fixed_vocabulary,
    get_presence_columns,
)
from nbcore.io.atomic_write import open_atomic_writer
from nbcore.io.signatures import MODEL_HEADER_MEMBER
from nbcore.limits import MEGABYTE
from nbcore.model.classifier import Model
from nbcore.model.counts import SufficientStatistics
from nbcore.model.gaussian import Moments
from nbcore.model.sklearn_origin import downcast_counts
from nbcore.model.term_counts import TermCounts
from nbcore.model.transforms import LogTransform, QuantileBins
from nbcore.persistence.archive import (
    ArchiveReader,
    build_archive,
    check_member_size,
    encode_json_member,
    open_model_archive,
    require_valid,
)
from nbcore.persistence.model_header import (
    MAX_COUNT,
    MODEL_FORMAT_NAME,
    MODEL_FORMAT_VERSION,
    MOMENT_COUNT,
    ColumnRecord,
    ModelHeader,
    check_model_size,
    read_model_header,
)
from nbcore.persistence.sklearn_record import build_sklearn_members, build_sklearn_record, read_sklearn_origin
from nbcore.setting_specs import Scope, Stage
from nbcore.settings import get_default_values
from nbcore.text.tokenizer import Tokenizer
from nbcore.text.vocabulary import Vocabulary
from nbcore.version import __version__

MAX_TERM_BYTES = 400 * MEGABYTE

_LENGTHS_MEMBER = "lengths.u32"
_TERMS_MEMBER = "terms.utf8"
_COUNTS_MEMBER = "counts.i64"
# Replaces `_COUNTS_MEMBER` in an imported model, whose counts may be fractional.
_FLOAT_COUNTS_MEMBER = "counts.f64"
_MOMENTS_MEMBER = "numbers.f64"
_LENGTH_DTYPE = np.dtype("<u4")
_COUNT_DTYPE = np.dtype("<i8")
_FLOAT_COUNT_DTYPE = np.dtype("<f8")
_MOMENT_DTYPE = np.dtype("<f8")


def save_model(model: Model, path: str | Path) -> None:
    """Write `model` to `path` atomically."""
    content = serialize_model(model)
    with open_atomic_writer(Path(path)) as file:
        file.write(content)


def load_model(source: bytes | str | Path) -> Model:
    """Return the model in a model file or a project file. `source` is the file's content or path."""
    with open_model_archive(Path(source) if isinstance(source, str) else source) as archive:
        return read_model_from_archive(archive)


def serialize_model(model: Model) -> bytes:
    """Return the content of the model file for `model`, without its banned terms."""
    return build_archive(build_model_members(model.remove_banned_terms()))


def build_model_members(model: Model) -> dict[str, bytes]:
    """Return the archive members that store `model`, by name."""
    counts = model.counts
    origin = counts.origin
    text_counts = counts.term_counts and (
        _select_leading_terms(counts.term_counts, origin.term_count)
        if origin
        else _select_trained_terms(counts.term_counts, get_fixed_vocabulary(counts.kinds))
    )
    category_counts = {}
    for name in counts.kinds:
        if origin and name in counts.category_counts:
            size = origin.category_encodings[name].size
            category_counts[name] = _select_leading_terms(counts.category_counts[name], size)
        elif name in counts.category_counts:
            # Bins are identified by position, so all of them are stored, in order.
            is_binned = name in counts.transforms
            table = counts.category_counts[name]
            category_counts[name] = table if is_binned else _select_trained_terms(table)
    header = ModelHeader(
        format=MODEL_FORMAT_NAME,
        calibration=model.calibration,
        review_rule=model.review_rule,
        version=MODEL_FORMAT_VERSION,
        written_by=f"nbexplain {__version__}",
        classes=counts.classes,
        label_type=counts.label_type,
        sklearn=build_sklearn_record(origin) if origin else None,
        class_rows=counts.class_counts.tolist(),
        columns=[_build_column_record(name, counts, category_counts.get(name)) for name in counts.kinds],
        words=len(text_counts.vocabulary) if text_counts else 0,
        # The training file's reader settings and the test file do not apply to the files that are scored later.
        settings=model.settings.with_changes(
            features=tuple(counts.kinds), kinds=dict(counts.kinds), **get_default_values(Stage.READER, Scope.PATH)
        ),
    )
    check_model_size(header)
    tables = [table for table in (text_counts, *category_counts.values()) if table is not None]
    terms = pa.chunked_array([table.vocabulary.terms for table in tables], pa.string()).combine_chunks()
    lengths = pc.binary_length(terms).to_numpy()
    check_member_size(_TERMS_MEMBER, int(lengths.sum()), MAX_TERM_BYTES)
    joined_terms = pc.binary_join(pa.ListArray.from_arrays([0, len(terms)], terms), "")[0]
    moments = counts.moments
    counts_member, count_dtype = _get_counts_layout(header)
    return {
        MODEL_HEADER_MEMBER: encode_json_member(MODEL_HEADER_MEMBER, header),
        _LENGTHS_MEMBER: lengths.astype(_LENGTH_DTYPE).tobytes(),
        _TERMS_MEMBER: joined_terms.as_buffer().to_pybytes(),
        counts_member: b"".join(table.counts.astype(count_dtype, copy=False).tobytes() for table in tables),
        _MOMENTS_MEMBER: np.array([moments.n, moments.mean, moments.m2], _MOMENT_DTYPE).tobytes(),
        **build_sklearn_members(origin),
    }


def _get_counts_layout(header: ModelHeader) -> tuple[str, np.dtype]:
    """Return the name and the dtype of the member that holds the counts."""
    return (_FLOAT_COUNTS_MEMBER, _FLOAT_COUNT_DTYPE) if header.sklearn else (_COUNTS_MEMBER, _COUNT_DTYPE)


def _select_leading_terms(term_counts: TermCounts, term_count: int) -> TermCounts:
    """Return the fixed vocabulary of an imported model, which is sorted, without the terms that test rows added."""
    return TermCounts(Vocabulary(term_counts.vocabulary.terms[:term_count]), term_counts.counts[:, :term_count])


def _select_trained_terms(term_counts: TermCounts, fixed_vocabulary: tuple[str, ...] = ()) -> TermCounts:
    """Drop the terms that occur only in test rows, and sort the rest: insertion order would reveal messages.

    The terms of `fixed_vocabulary` are kept even if their counts are 0.
    """
    terms = term_counts.vocabulary.terms
    is_fixed = pc.is_in(terms, pa.array(fixed_vocabulary, terms.type)).to_numpy(zero_copy_only=False)
    trained_ids = np.flatnonzero(is_fixed | (term_counts.total_counts > 0))
    sorted_ids = trained_ids[pc.sort_indices(terms.take(trained_ids)).to_numpy()]
    return TermCounts(Vocabulary(terms.take(sorted_ids)), term_counts.counts.take(sorted_ids, axis=1))


def _build_column_record(name: str, counts: SufficientStatistics, term_counts: TermCounts | None) -> ColumnRecord:
    transform = counts.transforms.get(name)
    return ColumnRecord(
        name=name,
        kind=counts.kinds[name],
        terms=len(term_counts.vocabulary) if term_counts else 0,
        log_unit=transform.unit if isinstance(transform, LogTransform) else None,
        bin_edges=transform.edges if isinstance(transform, QuantileBins) else None,
        count_columns=get_count_columns(counts.kinds) if name == COUNT_BLOCK_NAME else (),
        missing_is_absent=name in get_presence_columns(counts.kinds),
    )


def read_model_from_archive(archive: ArchiveReader) -> Model:
    """Read and validate the model in `archive`."""
    header = read_model_header(archive)
    kinds = FeatureKinds(
        {column.name: column.kind for column in header.columns},
        count_columns=[name for column in header.columns for name in column.count_columns],
        presence_columns=[column.name for column in header.columns if column.missing_is_absent],
    )
    discrete_columns = [
        column for column in header.columns if column.kind == "category" or column.bin_edges is not None
    ]
    text_counts, *tables = _read_term_counts(archive, header, discrete_columns)
    category_counts = {column.name: table for column, table in zip(discrete_columns, tables, strict=True)}
    number_columns = tuple(name for name, kind in kinds.items() if kind == "number" and name not in category_counts)
    class_counts = np.array(header.class_rows, np.int64)
    origin = None
    if header.sklearn:
        class_rows = dict(zip(header.classes, header.class_rows, strict=True))
        origin = read_sklearn_origin(archive, header.sklearn, class_rows, header.words, category_counts)
    counts = SufficientStatistics(
        origin=origin,
        classes=header.classes,
        label_type=header.label_type,
        kinds=kinds,
        transforms={column.name: column.transform for column in header.columns if column.transform},
        class_counts=class_counts,
        term_counts=text_counts if "text" in kinds.values() else None,
        number_columns=number_columns,
        moments=_read_moments(archive, class_counts, len(number_columns)),
        category_counts=category_counts,
    )
    # The IDF of an imported model can raise a binary count above 1.
    if header.settings.text_model == "bernoulli" or (header.settings.once and not origin):
        require_valid(
            (text_counts.counts <= class_counts[:, None]).all(),
            f"{_get_counts_layout(header)[0]} contains a count above its class's row count",
        )
    # Reject an unknown stemmer on loading, instead of at the first prediction.
    Tokenizer.from_settings(header.settings)
    return Model(counts, header.settings, header.calibration, header.review_rule)


def _read_term_counts(archive: ArchiveReader, header: ModelHeader, columns: list[ColumnRecord]) -> list[TermCounts]:
    """Return the counts of the text terms, followed by those of the categories or bins of each of `columns`."""
    boundaries = np.cumsum([0, header.words, *(column.terms for column in columns)]).tolist()
    term_ranges = list(pairwise(boundaries))
    term_count = boundaries[-1]
    terms = _read_terms(archive, term_count)
    transforms = [None, *(column.transform for column in columns)]
    vocabularies = []
    for transform, (start, end) in zip(transforms, term_ranges, strict=True):
        if isinstance(transform, QuantileBins):
            vocabularies.append(transform.vocabulary)
        else:
            column_terms = terms[start:end]
            is_increasing = pc.all(pc.less(column_terms[:-1], column_terms[1:]), min_count=0).as_py()
            require_valid(is_increasing, f"{_TERMS_MEMBER} contains unsorted or duplicate terms")
            vocabularies.append(Vocabulary(column_terms))
    class_count = len(header.classes)
    member, dtype = _get_counts_layout(header)
    counts = _read_array(archive, member, dtype, class_count * term_count)
    min_count = counts.min(initial=0)
    require_valid(min_count >= 0, f"{member} contains the negative count {min_count}")
    require_valid(counts.sum(dtype=float) <= MAX_COUNT, f"{member} sums to more than {MAX_COUNT:,}")
    if header.sklearn:
        counts = downcast_counts(counts)
    return [
        TermCounts(vocabulary, counts[class_count * start : class_count * end].reshape(class_count, end - start))
        for vocabulary, (start, end) in zip(vocabularies, term_ranges, strict=True)
    ]


def _read_terms(archive: ArchiveReader, term_count: int) -> pa.StringArray:
    lengths = _read_array(archive, _LENGTHS_MEMBER, _LENGTH_DTYPE, term_count)
    byte_count = int(lengths.sum(dtype=np.int64))
    check_member_size(_TERMS_MEMBER, byte_count, MAX_TERM_BYTES)
    offsets = np.zeros(term_count + 1, np.int32)
    np.cumsum(lengths, out=offsets[1:])
    utf8_bytes = archive.read_exact(_TERMS_MEMBER, byte_count)
    terms = pa.StringArray.from_buffers(term_count, pa.py_buffer(offsets), pa.py_buffer(utf8_bytes))
    terms.validate(full=True)
    return terms


def _read_moments(archive: ArchiveReader, class_counts: np.ndarray, column_count: int) -> Moments:
    class_count = len(class_counts)
    values = _read_array(archive, _MOMENTS_MEMBER, _MOMENT_DTYPE, MOMENT_COUNT * class_count * column_count)
    n, mean, m2 = values.reshape(MOMENT_COUNT, class_count, column_count)
    # A non-finite m2 is valid: it results from values whose squares overflow, and the model ignores that column.
    is_valid = (n >= 0) & (n <= class_counts[:, None]) & ~(m2 < 0) & (np.isfinite(mean) | ~np.isfinite(m2))
    require_valid(is_valid.all(), f"{_MOMENTS_MEMBER} contains an invalid count, mean or variance")
    return Moments(n.astype(np.int64), mean, m2)


def _read_array(archive: ArchiveReader, name: str, dtype: np.dtype, length: int) -> np.ndarray:
    return np.frombuffer(archive.read_exact(name, length * dtype.itemsize), dtype)
