"""The training pipeline for one file, in which each stage is recomputed only when its dependencies change.

bytes → RawTable → Dataset → EncodedFeatures and the split → edits → SufficientStatistics → Model
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from nbcore.data.edits import Edit, apply_edits
from nbcore.data.feature_kinds import COUNT_BLOCK_NAME
from nbcore.data.one_hot import get_one_hot_columns
from nbcore.data.table import Dataset, Features, RawTable
from nbcore.errors import InputError
from nbcore.io.reader import ProgressCallback, read_table, read_table_from_path
from nbcore.metrics.classification import ClassificationMetrics
from nbcore.model.classifier import Model
from nbcore.model.encoding import EncodedFeatures, encode_terms
from nbcore.schema.category_screening import exclude_unhelpful_columns, find_unhelpful_columns, list_screened_columns
from nbcore.schema.class_mapping import apply_class_map, reindex_diagnostics
from nbcore.schema.dataset_builder import build_dataset
from nbcore.setting_specs import Stage
from nbcore.settings import Settings, check_split_settings
from nbcore.text.tokenizer import Tokenizer
from nbcore.training.cache import Cache, cached_query
from nbcore.training.calibration import get_calibrated_run
from nbcore.training.column_splits import Split, split_by_column
from nbcore.training.counting import build_train_test_data
from nbcore.training.duplicates import find_duplicate_groups
from nbcore.training.protocol import StudyProtocol
from nbcore.training.random_split import draw_random_split
from nbcore.training.review import add_review_rule
from nbcore.training.run import Run, TrainTestData
from nbcore.training.separate_test_file import append_test_rows
from nbcore.training.split import GroupSplitter

_apply_class_map = cached_query(apply_class_map)
_append_test_rows = cached_query(append_test_rows)
_apply_edits = cached_query(apply_edits)
_deduplicate_terms = cached_query(EncodedFeatures.deduplicate_terms)
_draw_random_split = cached_query(draw_random_split)
_exclude_unhelpful_columns = cached_query(exclude_unhelpful_columns)
_find_unhelpful_columns = cached_query(find_unhelpful_columns)


class Study(StudyProtocol):
    """Trains and tests models on `source`: the bytes of the file `name`, or a parsed table.

    `enforce_limits` applies the dashboard's size limits. `StudyProtocol` documents the methods.
    """

    has_training_rows = True
    has_test_rows = True
    pretrained_model = None
    # Whether `Settings.test_file` may be a path. Never true on a server, where visitors supply the settings.
    _can_read_paths = False

    def __init__(self, source: bytes | RawTable, name: str = "", *, enforce_limits: bool = True) -> None:
        self.source = source
        self.name = name
        self.enforce_limits = enforce_limits
        self.cache = Cache()

    @classmethod
    def of_path(cls, path: str | Path, settings: Settings, progress: ProgressCallback | None = None) -> Self:
        """Read the file at `path` with the reader settings in `settings`, without size limits.

        Only a study from this method reads `Settings.test_file` as a path.
        """
        path = Path(path)
        table = read_table_from_path(path, settings, progress, enforce_limits=False)
        study = cls(table, path.name, enforce_limits=False)
        study._can_read_paths = True
        return study

    def get_table(self, settings: Settings, progress: ProgressCallback | None = None) -> RawTable:
        if isinstance(self.source, RawTable):
            return self.source
        # Column names affect only header detection, so a cached table that has all the named columns stays valid.
        if named_columns := {settings.label, *(settings.features or ()), *settings.kinds} - {None, COUNT_BLOCK_NAME}:
            self.cache.discard_if(_read_table, lambda table: not _has_columns(table, named_columns))
        return self.cache.query(_read_table, self.source, settings, self.name, progress, self.enforce_limits)

    def get_dataset(self, settings: Settings) -> Dataset:
        cache = self.cache
        dataset = self._get_file_dataset(settings)
        if columns := list_screened_columns(dataset, settings):
            split, _ = self._split_file_dataset(settings)
            unhelpful_columns = cache.query(_find_unhelpful_columns, dataset, columns, split.is_test)
            dataset = cache.query(_exclude_unhelpful_columns, dataset, unhelpful_columns)
        return cache.query(_apply_class_map, dataset, settings.resolved_class_map)

    def _get_file_dataset(self, settings: Settings) -> Dataset:
        """Return the dataset before its categories are screened and its classes are mapped."""
        check_split_settings(settings)
        dataset = self.cache.query(_build_dataset, self.get_table(settings), settings, self.enforce_limits)
        if settings.test_file is not None:
            test_table = self._get_test_table(settings.test_file, dataset, settings)
            dataset = self.cache.query(_append_test_rows, dataset, test_table, settings.keep_na)
        return dataset

    def _split_file_dataset(self, settings: Settings) -> tuple[Split, np.ndarray]:
        """Return the split and the duplicate groups of `_get_file_dataset`, so that `class_map` moves no row."""
        cache = self.cache
        dataset = self._get_file_dataset(settings)
        splitter = cache.query(_build_splitter, dataset)
        if settings.test_file is not None:
            split = cache.query(_select_test_file_rows, dataset)
        elif settings.split_column is not None:
            split = split_by_column(cache, dataset, settings.split_column, settings)
        else:
            split = cache.query(
                _draw_random_split, splitter, settings.split, settings.test_size, settings.seed, settings.reader_version
            )
        return split, splitter.duplicate_group_ids

    def _get_test_table(self, name: str, dataset: Dataset, settings: Settings) -> RawTable:
        source = self.test_files.get(name)
        if source is None and not self._can_read_paths:
            raise InputError(
                f"test_file={name!r} has not been opened; upload it on the Data page, or in Python use Study.of_path."
            )
        # The column names identify the header row, and the class names a label at the start or end of a line.
        reader_settings = settings.with_changes(
            sheet=None,
            label=dataset.label_column,
            features=tuple(dataset.features.kinds),
            class_names={class_name: class_name for class_name in dataset.classes},
        )
        return self.cache.query(_read_test_table, source, name, reader_settings, self.enforce_limits)

    def get_train_test_data(self, settings: Settings, edits: tuple[Edit, ...] = ()) -> TrainTestData:
        cache = self.cache
        dataset = self.get_dataset(settings)
        split_dataset = partial(self._split_file_dataset, settings)
        encoded = cache.query(_encode_terms, dataset.features, Tokenizer.from_settings(settings), split_dataset)
        if settings.uses_binary_counts:
            encoded = cache.query(_deduplicate_terms, encoded)
        split, duplicate_group_ids = cache.query(_select_mapped_rows, dataset, *split_dataset())
        edited_split = cache.query(_apply_edits, dataset, split.is_test, select_row_edits(edits))
        return cache.query(
            build_train_test_data, encoded, edited_split, settings, dataset, duplicate_group_ids, split, cache
        )

    def get_model(self, settings: Settings, edits: tuple[Edit, ...] = ()) -> Model:
        return self.run(settings, edits).model

    def run(self, settings: Settings, edits: tuple[Edit, ...] = ()) -> Run:
        training = self.get_train_test_data(settings, edits)
        resolved_settings = apply_term_bans(settings, edits).with_changes(
            label=training.dataset.label_column, decimal=training.dataset.decimal_separator
        )
        run = self.cache.query(_build_run, training, resolved_settings)
        return add_review_rule(self.cache, get_calibrated_run(self.cache, run) if settings.calibrate else run)


@cached_query(depends_on=lambda study, settings: (settings,))
def evaluate_without_edits(study: StudyProtocol, settings: Settings) -> ClassificationMetrics:
    """Return the test metrics under `settings` with no edits applied."""
    return study.fork().run(settings).evaluation


def _has_columns(table: RawTable, names: set[str | None]) -> bool:
    """Whether each of `names` is a column of `table`, or a one-hot label of its columns."""
    column_names = set(table.cells.column_names)
    return all(get_one_hot_columns(name, column_names) for name in names - column_names)


def apply_term_bans(settings: Settings, edits: tuple[Edit, ...]) -> Settings:
    """Return `settings` with the terms that `edits` ban added to `banned`. No other edit has a setting."""
    return settings.with_changes(banned=(*settings.banned, *(edit.term for edit in edits if edit.action == "ban")))


def select_row_edits(edits: tuple[Edit, ...]) -> tuple[Edit, ...]:
    """Return the edits that add, relabel or drop a row."""
    return tuple(edit for edit in edits if edit.action != "ban")


@cached_query(
    depends_on=lambda source, settings, *_: (settings.get_stage_values(Stage.READER), settings.reader_version),
    is_shareable=False,
)
def _read_table(
    source: bytes, settings: Settings, name: str, progress: ProgressCallback | None, enforce_limits: bool
) -> RawTable:
    return read_table(source, name, settings, progress, enforce_limits=enforce_limits)


@cached_query(depends_on=lambda table, settings, _: (table, settings.get_stage_values(Stage.SCHEMA)))
def _build_dataset(table: RawTable, settings: Settings, enforce_limits: bool) -> Dataset:
    return build_dataset(table, settings, enforce_limits=enforce_limits)


@cached_query(
    depends_on=lambda source, name, settings, _: (source, name, settings.get_stage_values(Stage.READER)),
    is_shareable=False,
)
def _read_test_table(source: bytes | None, name: str, settings: Settings, enforce_limits: bool) -> RawTable:
    """Parse `source`, or if it is None, the file at the path `name`."""
    try:
        if source is None:
            return read_table_from_path(name, settings, enforce_limits=enforce_limits)
        return read_table(source, name, settings, enforce_limits=enforce_limits)
    except InputError as error:
        raise InputError(f"The test file cannot be read. {error}") from None


@cached_query
def _select_test_file_rows(dataset: Dataset) -> Split:
    return Split(np.arange(dataset.row_count) >= dataset.row_count - dataset.test_file_row_count)


@cached_query
def _build_splitter(dataset: Dataset) -> GroupSplitter:
    return GroupSplitter(dataset.labels, find_duplicate_groups(dataset))


@cached_query(depends_on=lambda features, tokenizer, _: (features, tokenizer))
def _encode_terms(features: Features, tokenizer: Tokenizer, prefetch: Callable[[], object]) -> EncodedFeatures:
    """Encode `features` while another thread runs `prefetch`, a cached job that the caller repeats for its result."""
    with ThreadPoolExecutor(max_workers=1) as executor:
        executor.submit(prefetch)
        return encode_terms(features, tokenizer)


@cached_query
def _select_mapped_rows(dataset: Dataset, split: Split, duplicate_group_ids: np.ndarray) -> tuple[Split, np.ndarray]:
    """Restrict the split and the duplicate groups of `dataset.unmapped` to the rows of `dataset`."""
    rows = dataset.unmapped_rows
    if rows is None:
        return split, duplicate_group_ids

    def select_group_ids(group_ids: np.ndarray) -> np.ndarray:
        _, first_rows, group_indices = np.unique(group_ids[rows], return_index=True, return_inverse=True)
        return first_rows[group_indices].astype(np.int32)

    is_retained = np.zeros(len(split.is_test), bool)
    is_retained[rows] = True
    mapped_split = Split(
        is_test=split.is_test[rows],
        diagnostics=tuple(reindex_diagnostics(split.diagnostics, is_retained)),
        fold_group_ids=None if split.fold_group_ids is None else select_group_ids(split.fold_group_ids),
    )
    return mapped_split, select_group_ids(duplicate_group_ids)


@cached_query
def _build_run(training: TrainTestData, settings: Settings) -> Run:
    return Run(training, Model(training.counts, settings))
