"""Checks for data problems that make the test metrics unreliable."""

from collections.abc import Iterator

import numpy as np

from nbcore.data.diagnostics.base import Diagnostic
from nbcore.data.diagnostics.quality import (
    ClassImbalance,
    ConflictingDuplicates,
    ConstantColumns,
    DuplicateMessages,
    EmptyMessages,
    EmptyTestSet,
    LeakedTestRows,
    MissingValues,
    SmallTestClasses,
    UnseenTestWords,
    UntrainedClasses,
)
from nbcore.data.diagnostics.splitting import ClassesOnlyInTestFile, NamedSplitsPooled
from nbcore.diagnostics.column_ranking import check_decisive_columns
from nbcore.schema.split_columns import find_split_name_column
from nbcore.training.cache import cached_query
from nbcore.training.run import Run

_MIN_TEST_ROWS = 5
_IMBALANCE_RATIO = 3


@cached_query(depends_on=lambda run: (run.training, run.model.display_names, run.model.settings.test_size))
def check_data_quality(run: Run) -> list[Diagnostic]:
    """Return the dataset's diagnostics and those of the checks on `run`, by descending severity."""
    checks = (
        _check_split,
        check_decisive_columns,
        _check_class_balance,
        _check_small_classes,
        _check_duplicates,
        _check_empty_messages,
        _check_missing_values,
        _check_constant_columns,
        _check_unseen_terms,
    )
    diagnostics = [*run.training.dataset.notes, *(diagnostic for check in checks for diagnostic in check(run))]
    return sorted(diagnostics, key=lambda diagnostic: -diagnostic.severity)


def _check_split(run: Run) -> Iterator[Diagnostic]:
    dataset = run.training.dataset
    yield from run.training.split_diagnostics
    is_pooled = run.has_training_rows and run.has_test_rows and _is_random_split(run)
    if is_pooled and (column := find_split_name_column(dataset.cells, dataset.label_column)):
        yield NamedSplitsPooled(column)


def _is_random_split(run: Run) -> bool:
    return run.model.settings.split_column is None and run.model.settings.test_file is None


def _check_class_balance(run: Run) -> Iterator[Diagnostic]:
    dataset = run.training.dataset
    class_names = run.model.display_names
    class_counts = np.bincount(dataset.labels, minlength=len(class_names))
    majority = class_counts.argmax()
    minority = np.where(class_counts > 0, class_counts, dataset.row_count).argmin()
    if class_counts[majority] >= _IMBALANCE_RATIO * class_counts[minority]:
        yield ClassImbalance(
            majority_class=class_names[majority],
            majority_count=int(class_counts[majority]),
            majority_fraction=float(class_counts[majority] / dataset.row_count),
            minority_class=class_names[minority],
            minority_count=int(class_counts[minority]),
            row_indices=np.flatnonzero(dataset.labels == minority),
        )


def _check_small_classes(run: Run) -> Iterator[Diagnostic]:
    model = run.model
    labels = run.training.dataset.labels

    def get_class_names(mask: np.ndarray) -> tuple[str, ...]:
        return tuple(model.display_names[class_index] for class_index in np.flatnonzero(mask))

    is_untrained = model.counts.class_counts == 0
    if test_file_row_count := run.training.dataset.test_file_row_count:
        is_new = is_untrained & (np.bincount(labels[:-test_file_row_count], minlength=len(is_untrained)) == 0)
        is_untrained &= ~is_new
        if len(rows := np.flatnonzero(is_new[labels])):
            yield ClassesOnlyInTestFile(get_class_names(is_new), len(rows), row_indices=rows)
    if is_untrained.any():
        yield UntrainedClasses(get_class_names(is_untrained), row_indices=np.flatnonzero(is_untrained[labels]))
    if not run.has_test_rows:
        if model.settings.test_size > 0:
            yield EmptyTestSet()
    elif (is_small := run.evaluation.support < _MIN_TEST_ROWS).any():
        yield SmallTestClasses(get_class_names(is_small), _MIN_TEST_ROWS, row_indices=np.flatnonzero(is_small[labels]))


def _check_duplicates(run: Run) -> Iterator[Diagnostic]:
    group_ids = run.training.duplicate_group_ids
    labels = run.training.dataset.labels
    row_count = len(labels)
    duplicate_rows = np.flatnonzero(group_ids != np.arange(row_count))
    if not len(duplicate_rows):
        return

    def mask_groups(rows: np.ndarray) -> np.ndarray:
        """Return a mask of every row in the same group as one of `rows`."""
        is_selected_group = np.zeros(row_count, bool)
        is_selected_group[group_ids[rows]] = True
        return is_selected_group[group_ids]

    def list_group_members(rows: np.ndarray) -> np.ndarray:
        """Return every row in the same group as one of `rows`, ordered by group."""
        members = np.flatnonzero(mask_groups(rows))
        return members[np.argsort(group_ids[members], kind="stable")]

    conflicting_rows = duplicate_rows[labels[duplicate_rows] != labels[group_ids[duplicate_rows]]]
    if len(conflicting_rows):
        members = list_group_members(conflicting_rows)
        yield ConflictingDuplicates(len(members), row_indices=members)
    edited_split = run.training.edited_split
    is_leaked = edited_split.is_test[:row_count] & mask_groups(np.flatnonzero(edited_split.is_train[:row_count]))
    if is_leaked.any():
        yield LeakedTestRows(int(is_leaked.sum()), _is_random_split(run), row_indices=np.flatnonzero(is_leaked))
    yield DuplicateMessages(
        len(duplicate_rows), crosses_split=bool(is_leaked.any()), row_indices=list_group_members(duplicate_rows)
    )


def _check_empty_messages(run: Run) -> Iterator[Diagnostic]:
    features = run.training.dataset.features
    term_lists = run.training.encoded.term_lists
    if not term_lists or not features.messages:
        return
    is_termless = term_lists.rows.lengths[: features.row_count] == 0
    termless_rows = np.flatnonzero(is_termless)
    blank_mask = np.array([not text.strip() for text in features.messages.filter(is_termless).to_pylist()], bool)
    for is_blank in (True, False):
        rows = termless_rows[blank_mask == is_blank]
        if len(rows):
            yield EmptyMessages(len(rows), is_blank, row_indices=rows)


def _check_missing_values(run: Run) -> Iterator[Diagnostic]:
    features = run.training.dataset.features
    missing_masks = dict(zip(features.get_columns("number"), np.isnan(features.numbers), strict=True))
    for column, values in features.categories.items():
        if values.null_count:
            missing_masks[column] = values.is_null().to_numpy()
    missing_counts = {column: int(count) for column, mask in missing_masks.items() if (count := np.count_nonzero(mask))}
    if missing_counts:
        rows = np.flatnonzero(np.any([missing_masks[column] for column in missing_counts], axis=0))
        yield MissingValues(len(rows), missing_counts, row_indices=rows)


def _check_constant_columns(run: Run) -> Iterator[Diagnostic]:
    column_usage = zip(run.model.counts.number_columns, run.model.gaussians.is_used, strict=True)
    if constant_columns := tuple(column for column, is_used in column_usage if not is_used):
        yield ConstantColumns(constant_columns)


def _check_unseen_terms(run: Run) -> Iterator[Diagnostic]:
    term_counts = run.model.counts.term_counts
    test_terms = run.training.test_encoded.term_lists
    if not term_counts or not test_terms or not len(test_terms.rows.ids):
        return
    is_unseen = term_counts.total_counts == 0
    unseen_counts = test_terms.sum_weights(is_unseen[None].astype(float))[0]
    if unseen_total := int(unseen_counts.sum()):
        rows = run.training.test_rows[unseen_counts > 0]
        yield UnseenTestWords(unseen_total, test_terms.count_tokens(), run.model.kinds, row_indices=rows)
