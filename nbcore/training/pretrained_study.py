"""The study of a model that was loaded without its training rows."""

from dataclasses import replace

import numpy as np

from nbcore.data.class_map import find_excluded_rows, list_excluded_classes
from nbcore.data.diagnostics.schema import ExcludedClassRowsDropped, UnknownLabelRowsDropped, UnlabeledRowsDropped
from nbcore.data.diagnostics.scoring import RequiredColumnsEmpty
from nbcore.data.diagnostics.splitting import ClassesOnlyInTestFile
from nbcore.data.edits import Edit, EditedSplit
from nbcore.data.labels import NO_LABEL, UNKNOWN_LABEL, encode_labels
from nbcore.data.one_hot import append_one_hot_label
from nbcore.data.role_reasons import RoleReason
from nbcore.data.table import ColumnRole, Dataset, RawTable
from nbcore.errors import InputError
from nbcore.formatting.strings import format_quoted_list, quote_text
from nbcore.io.reader import ProgressCallback, read_table
from nbcore.limits import MAX_CLASSES
from nbcore.model.classifier import Model
from nbcore.model.column_inference import match_row_labels
from nbcore.model.column_mapping import (
    ColumnMapping,
    build_reader_settings,
    build_scoring_settings,
    diagnose_number_columns,
)
from nbcore.model.merge import MISSING_TRAINING_ROWS_MESSAGE, reconfigure_model
from nbcore.model.term_counts import TermCounts
from nbcore.setting_specs import Stage
from nbcore.settings import Settings
from nbcore.text.term_lists import TermLists
from nbcore.training.cache import Cache, cached_query
from nbcore.training.duplicates import find_duplicate_groups
from nbcore.training.protocol import StudyProtocol
from nbcore.training.run import Run, TrainTestData
from nbcore.training.study import apply_term_bans, select_row_edits

_build_model = cached_query(Model)
_build_run = cached_query(Run)


class PretrainedStudy(StudyProtocol):
    """Reconfigures and tests `pretrained_model`, whose counts are fixed.

    `source` holds test rows only, and is empty if there are none. The other parameters are those of `Study`.
    """

    has_training_rows = False
    pretrained_model: Model

    def __init__(
        self, pretrained_model: Model, source: bytes | RawTable = b"", name: str = "", *, enforce_limits: bool = True
    ) -> None:
        self.pretrained_model = pretrained_model
        self.source = source
        self.name = name
        self.enforce_limits = enforce_limits
        self.cache = Cache()
        self.has_test_rows = isinstance(source, RawTable) or bool(source)

    def get_table(self, settings: Settings, progress: ProgressCallback | None = None) -> RawTable:
        if not self.has_test_rows:
            raise InputError("A model file contains no rows; open a labelled file, or saved work that contains one.")
        if isinstance(self.source, RawTable):
            return self.source
        return self.cache.query(
            _read_test_table, self.source, settings, self.pretrained_model, self.name, progress, self.enforce_limits
        )

    def get_dataset(self, settings: Settings) -> Dataset:
        model = self.pretrained_model
        # A value inherited from the model describes the training file, so it is inferred again for the test file.
        label_column = None if settings.label == model.settings.label else settings.label
        decimal_separator = None if settings.decimal == model.settings.decimal else settings.decimal
        return self.cache.query(_build_test_dataset, self.get_table(settings), model, label_column, decimal_separator)

    def get_train_test_data(self, settings: Settings, edits: tuple[Edit, ...] = ()) -> TrainTestData:
        _reject_row_edits(edits)
        return self.cache.query(_build_test_only_data, self.get_dataset(settings), self.pretrained_model)

    def get_model(self, settings: Settings, edits: tuple[Edit, ...] = ()) -> Model:
        _reject_row_edits(edits)
        resolved_settings = apply_term_bans(settings, edits)
        counts = self.get_train_test_data(settings).counts if self.has_test_rows else self.pretrained_model.counts
        # Raises InputError if a changed setting requires the training rows.
        model = reconfigure_model(replace(self.pretrained_model, counts=counts), resolved_settings)
        return self.cache.query(_build_model, counts, resolved_settings, model.calibration, model.review_rule)

    def run(self, settings: Settings, edits: tuple[Edit, ...] = ()) -> Run:
        model = self.get_model(settings, edits)
        return self.cache.query(_build_run, self.get_train_test_data(settings), model)


def _reject_row_edits(edits: tuple[Edit, ...]) -> None:
    if select_row_edits(edits):
        raise InputError(f"Teaching, relabelling or dropping a row {MISSING_TRAINING_ROWS_MESSAGE}")


@cached_query(depends_on=lambda source, settings, *_: (settings.get_stage_values(Stage.READER),))
def _read_test_table(
    source: bytes, settings: Settings, model: Model, name: str, progress: ProgressCallback | None, enforce_limits: bool
) -> RawTable:
    build_settings = build_reader_settings if model.settings.reader_version == 1 else build_scoring_settings
    return read_table(source, name, build_settings(model, settings), progress, enforce_limits=enforce_limits)


@cached_query
def _build_test_dataset(
    table: RawTable, model: Model, label_column: str | None, decimal_separator: str | None
) -> Dataset:
    """Map `table` onto the model's columns and classes, dropping unlabeled rows. Unknown labels become classes."""
    mapping = ColumnMapping.from_table(table, model, label_column, decimal_separator)
    cells = mapping.resolve_cell_aliases(table.cells)
    label_column = mapping.infer_label_column(cells, model, is_required=True).label_column
    if label_column is None:
        raise InputError(
            "The file has no label column that contains the model's classes; "
            f"add one named {quote_text(model.settings.label or 'label')}, or score the file instead."
        )
    cells = append_one_hot_label(cells, label_column)
    class_map = model.settings.resolved_class_map
    labels = match_row_labels(cells, label_column, model)
    if not (labels >= 0).any():
        raise InputError(
            f"The label column {quote_text(label_column)} contains none of the model's classes "
            f"({format_quoted_list(model.classes)}); choose a file that is labelled with them."
        )
    diagnostics = [*table.notes, *mapping.diagnostics]
    if excluded_count := int(np.count_nonzero(find_excluded_rows(cells[label_column], class_map))):
        diagnostics.append(ExcludedClassRowsDropped(list_excluded_classes(class_map), excluded_count))
    if unlabeled_count := int(np.count_nonzero(labels == NO_LABEL)) - excluded_count:
        diagnostics.append(UnlabeledRowsDropped(label_column, unlabeled_count))
    classes = model.classes
    is_unknown = labels == UNKNOWN_LABEL
    if unknown_count := int(np.count_nonzero(is_unknown)):
        new_classes, new_labels = encode_labels(cells[label_column].filter(is_unknown))
        if model.settings.reader_version == 1:
            diagnostics.append(UnknownLabelRowsDropped(label_column, unknown_count))
        elif len(new_classes) > MAX_CLASSES:
            raise InputError(
                f"The label column {quote_text(label_column)} has {len(new_classes):,} labels that the model never "
                f"saw, over the limit of {MAX_CLASSES:,}; choose another label column, or score the file instead."
            )
        else:
            # A class without training rows is never predicted, so its rows count as wrong, as in `predict`.
            labels[is_unknown] = len(classes) + new_labels
            classes += new_classes
            diagnostics.append(ClassesOnlyInTestFile(new_classes, unknown_count))
    has_known_label = labels >= 0
    if not has_known_label.all():
        cells = cells.filter(has_known_label)
    features, invalid_counts = mapping.extract_features(cells)
    diagnostics += diagnose_number_columns(features, invalid_counts)
    if empty_columns := mapping.find_empty_columns(cells, features):
        diagnostics.append(RequiredColumnsEmpty(tuple(empty_columns)))
    kinds = {source: model.kinds.get(name, "count") for name, source in mapping.source_columns.items()}
    reasons = dict.fromkeys(kinds, RoleReason.MODEL_FEATURE) | {label_column: RoleReason.MODEL_LABEL}
    roles = tuple(
        ColumnRole(
            column=name,
            kind=kinds.get(name),
            inferred_kind=kinds.get(name, "category"),
            reason=reasons.get(name, RoleReason.NOT_IN_MODEL),
        )
        for name in cells.column_names
    )
    return Dataset(
        cells=cells,
        label_column=label_column,
        classes=classes,
        labels=labels[has_known_label],
        features=features,
        roles=roles,
        deduplication_text=features.messages,
        notes=tuple(diagnostics),
        decimal_separator=mapping.decimal_separator or ".",
    )


@cached_query
def _build_test_only_data(dataset: Dataset, model: Model) -> TrainTestData:
    """Make every row a test row. As in any `TrainTestData`, the rows and the counts share their vocabularies."""
    counts = model.counts.remap_classes(dataset.classes, range(len(model.classes)))
    encoded = model.encode_features(dataset.features)
    if counts.term_counts and encoded.term_lists:
        term_counts, term_lists = _align_vocabularies(counts.term_counts, encoded.term_lists)
        counts = replace(counts, term_counts=term_counts)
        encoded = replace(encoded, term_lists=term_lists)
    category_counts = {}
    categories = {}
    for column, column_counts in counts.category_counts.items():
        category_counts[column], categories[column] = _align_vocabularies(column_counts, encoded.categories[column])
    encoded = replace(encoded, categories=categories)
    is_test = np.ones(dataset.row_count, bool)
    return TrainTestData(
        dataset=dataset,
        duplicate_group_ids=find_duplicate_groups(dataset),
        edited_split=EditedSplit(dataset.labels, is_train=~is_test, is_test=is_test),
        encoded=encoded,
        test_rows=np.arange(dataset.row_count),
        test_encoded=encoded,
        counts=replace(counts, category_counts=category_counts),
    )


def _align_vocabularies(term_counts: TermCounts, term_lists: TermLists) -> tuple[TermCounts, TermLists]:
    vocabulary, ids = term_counts.vocabulary.merge_terms(term_lists.vocabulary)
    expanded = term_counts.create_zeros_like(vocabulary, len(term_counts.counts))
    expanded.counts[:, : len(term_counts.vocabulary)] = term_counts.counts
    return expanded, term_lists.map_terms(vocabulary, ids)
