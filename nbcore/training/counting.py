"""The counting stage of a `Study`: encoded rows and an edited split to `TrainTestData`."""

from dataclasses import replace

import numpy as np

from nbcore.data.edits import EditedSplit
from nbcore.data.example import convert_examples_to_features
from nbcore.data.table import Dataset
from nbcore.errors import InputError
from nbcore.model.counts import SufficientStatistics
from nbcore.model.encoding import EncodedFeatures, encode_features
from nbcore.model.gaussian import Moments
from nbcore.settings import Settings
from nbcore.training.cache import Cache, cached_query
from nbcore.training.column_splits import Split
from nbcore.training.run import TrainTestData

# With a larger count matrix, counting the training rows takes less time and memory than subtracting from totals.
_MAX_CELLS_PER_TOKEN = 2


@cached_query
def _count_discrete_features(
    encoded: EncodedFeatures, labels: np.ndarray, classes: tuple[str, ...]
) -> SufficientStatistics:
    """Return the statistics that can be subtracted exactly. Their moments have no columns."""
    return SufficientStatistics.from_encoded(replace(encoded, numbers=encoded.numbers[:0]), labels, classes)


@cached_query(depends_on=lambda encoded, edited_split, settings, *_: (encoded, edited_split, settings.shapes))
def build_train_test_data(
    encoded: EncodedFeatures,
    edited_split: EditedSplit,
    settings: Settings,
    dataset: Dataset,
    duplicate_group_ids: np.ndarray,
    split: Split,
    cache: Cache,
) -> TrainTestData:
    """Append the added examples to `encoded`, fit the column transforms and count the training rows."""
    is_train = edited_split.is_train
    labels = edited_split.labels
    if not is_train.any():
        raise InputError("The edits would leave 0 training rows; keep at least one training row.")
    if edited_split.added_examples:
        added_features = convert_examples_to_features(edited_split.added_examples, encoded.kinds)
        encoded = encoded.concatenate_rows(encode_features(added_features, settings, {}))
    encoded = encoded.apply_transforms(encoded.fit_transforms(settings.shapes, is_train))
    test_rows = np.flatnonzero(edited_split.is_test)
    test_encoded = encoded.take_rows(test_rows)

    term_lists, classes = encoded.term_lists, dataset.classes
    if term_lists and len(classes) * len(term_lists.vocabulary) > _MAX_CELLS_PER_TOKEN * len(term_lists.rows.ids):
        train_rows = np.flatnonzero(is_train)
        counts = _count_discrete_features(encoded.take_rows(train_rows), labels[train_rows], classes)
    else:
        # Test and dropped rows are far fewer than training rows, so they are counted and subtracted from the totals.
        excluded_rows = np.flatnonzero(~is_train)
        excluded_encoded = test_encoded if len(excluded_rows) == len(test_rows) else encoded.take_rows(excluded_rows)
        excluded_counts = _count_discrete_features(excluded_encoded, labels[excluded_rows], classes)
        total_counts = cache.query(_count_discrete_features, encoded, labels, classes)
        counts = total_counts.subtract_rows(excluded_counts, total_counts.moments)
    if encoded.number_columns:
        moments = Moments.from_values(encoded.numbers, labels, len(classes), np.flatnonzero(is_train))
        counts = replace(counts, moments=moments)
    return TrainTestData(
        dataset=dataset,
        duplicate_group_ids=duplicate_group_ids,
        edited_split=edited_split,
        encoded=encoded,
        test_rows=test_rows,
        test_encoded=test_encoded,
        counts=counts,
        split_diagnostics=split.diagnostics,
        split_group_ids=split.fold_group_ids,
    )
