"""A study with the user's current settings and edits, and the transaction that changes them."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nbcore.data.briefing import BriefingEdits
from nbcore.data.edits import Edit
from nbcore.data.example import Example
from nbcore.data.labels import match_labels
from nbcore.data.table import Dataset
from nbcore.errors import InputError
from nbcore.formatting.strings import quote_text
from nbcore.model.classifier import Model
from nbcore.setting_specs import Stage
from nbcore.settings import SETTING_SPECS, Settings
from nbcore.training.class_migration import ClassMigration
from nbcore.training.protocol import StudyProtocol
from nbcore.training.run import Run
from nbcore.training.snapshot import RunSnapshot
from nbcore.training.study import select_row_edits


class AppliedChanges(NamedTuple):
    """What `Project.apply_changes` invalidated, so that a caller can reset its own state."""

    # Row indices into the previous dataset may no longer be valid.
    rows_changed: bool
    # The label, the classes, the row count or the feature columns differ.
    schema_changed: bool


@dataclass
class Project:
    """A study with its current settings, edits, snapshots and selected examples."""

    study: StudyProtocol
    title: str
    settings: Settings
    edits: tuple[Edit, ...] = ()
    snapshots: tuple[RunSnapshot, ...] = ()
    # The examples on the Explain page and in the slides.
    example: Example | None = None
    slide_example: Example | None = None
    briefing: BriefingEdits = field(default_factory=BriefingEdits)

    @property
    def model(self) -> Model:
        return self.study.get_model(self.settings, self.edits)

    @property
    def run(self) -> Run | None:
        """None for a model file that was opened without test rows."""
        return self.study.run(self.settings, self.edits) if self.study.has_test_rows else None

    @property
    def required_run(self) -> Run:
        """`run`, for a caller that is reached only if there is one."""
        run = self.run
        assert run is not None
        return run

    @property
    def used_test_files(self) -> dict[str, bytes]:
        """The items of `study.test_files` that the settings or a snapshot name."""
        names = {self.settings.test_file, *(snapshot.settings.test_file for snapshot in self.snapshots)}
        return {name: data for name, data in self.study.test_files.items() if name in names}

    def apply_changes(self, settings: Settings, edits: tuple[Edit, ...] | None = None) -> AppliedChanges:
        """Replace the settings and the edits atomically: after an InputError, the project is unchanged.

        `edits=None` retains the current edits. If retained edits meet different rows, row edits are an error, and
        the settings that name classes are reset unless `settings` changes them too. If only `class_map` makes
        them differ, the edits, those settings and the snapshots are converted to the new classes instead.
        """
        # Read before forking, so that the fork returns the same object if no setting changes the dataset.
        old_dataset = self.study.get_dataset(self.settings) if self.study.has_test_rows else None
        study = self.study.fork()
        retains_edits = edits is None
        edits = self.edits if edits is None else edits
        snapshots = self.snapshots
        is_class_map_change = False
        if old_dataset is not None and study.has_training_rows:
            settings = _remove_stale_class_map(study, settings, self.settings, old_dataset.label_column)
            new_dataset = study.get_dataset(settings)
            has_same_rows = _are_rows_equal(old_dataset, new_dataset)
            is_class_map_change = not has_same_rows and _are_file_rows_equal(old_dataset, new_dataset)
            if is_class_map_change and retains_edits:
                migration = ClassMigration(old_dataset, new_dataset)
                edits = migration.migrate_edits(edits)
                settings = _migrate_unchanged_settings(migration, settings, self.model)
                snapshots = tuple(self._migrate_snapshot(snapshot, settings) for snapshot in snapshots)
            elif not has_same_rows and edits is self.edits:
                check_edits_match_rows(edits, old_dataset, new_dataset)
                settings = _reset_class_settings(settings, self.settings)
            study.get_model(settings, edits)
            schema_changed = not has_same_rows or old_dataset.features.kinds != new_dataset.features.kinds
            rows_changed = not has_same_rows
        else:
            study.get_model(settings, edits)
            # The model fixes the schema; only the test rows can change.
            schema_changed = False
            rows_changed = old_dataset is not None and study.get_dataset(settings) is not old_dataset
        self.study = study
        self.settings = settings
        self.edits = edits
        self.snapshots = snapshots
        if schema_changed and rows_changed and not is_class_map_change:
            self.example = self.slide_example = None
        elif schema_changed:
            kinds = self.model.kinds
            # `example` retains the values of excluded columns, which apply again if a column is restored.
            if self.example and not self.example.select_columns(kinds):
                self.example = None
            self.slide_example = self.slide_example and self.slide_example.select_columns(kinds)
        return AppliedChanges(rows_changed=rows_changed, schema_changed=schema_changed)

    def _migrate_snapshot(self, snapshot: RunSnapshot, settings: Settings) -> RunSnapshot:
        """Return `snapshot` under the class map of `settings`, or unchanged if it cannot be converted."""
        stored = snapshot.settings
        if stored.resolved_class_map != self.settings.resolved_class_map:
            return snapshot
        project = Project(self.study.fork(), snapshot.name, stored, snapshot.edits)
        try:
            project.apply_changes(stored.with_changes(class_map=settings.class_map, class_names=settings.class_names))
        except InputError:
            return snapshot
        return replace(snapshot, settings=project.settings, edits=project.edits)


def _remove_stale_class_map(
    study: StudyProtocol, settings: Settings, previous: Settings, label_column: str
) -> Settings:
    """Drop the inherited `class_map` entries that no longer name a class of `label_column` under `settings`."""
    is_inherited = settings.class_map and settings.class_map == previous.class_map
    stages = (Stage.READER, Stage.SCHEMA, Stage.SPLIT)
    if not is_inherited or settings.get_stage_values(*stages) == previous.get_stage_values(*stages):
        return settings
    dataset = study.get_dataset(settings.with_changes(class_map={}, class_names={}))
    if dataset.label_column != label_column:
        return settings.with_changes(class_map={}, class_names={})
    class_indices = match_labels(pa.array(list(settings.class_map)), dataset.classes)
    entries = zip(settings.class_map.items(), class_indices, strict=True)
    return settings.with_changes(class_map=dict(entry for entry, class_index in entries if class_index >= 0))


def _migrate_unchanged_settings(migration: ClassMigration, settings: Settings, model: Model) -> Settings:
    """Convert the settings that name classes of `model`, except those to which `settings` gives new values."""
    migrated = migration.migrate_settings(model.settings, model.classes[model.positive_class_index])
    names = [
        name for name in ("catch", "threshold", "priors") if getattr(settings, name) == getattr(model.settings, name)
    ]
    return settings.with_changes(**{name: getattr(migrated, name) for name in names})


def _are_file_rows_equal(first: Dataset, second: Dataset) -> bool:
    return _are_rows_equal(first.unmapped or first, second.unmapped or second)


def _are_rows_equal(first: Dataset, second: Dataset) -> bool:
    return (
        first.label_column == second.label_column
        and first.classes == second.classes
        and first.row_count == second.row_count
        and (first.labels is second.labels or np.array_equal(first.labels, second.labels))
    )


def check_edits_match_rows(edits: tuple[Edit, ...], old_dataset: Dataset, new_dataset: Dataset) -> None:
    """Raise InputError if `edits` refer to row indices or classes of `old_dataset` that `new_dataset` changes."""
    if select_row_edits(edits) and not _are_rows_equal(old_dataset, new_dataset):
        raise InputError(
            f"Your teaching refers to the present rows and label ({quote_text(old_dataset.label_column)}); "
            "leave those unchanged, or download and reset the teaching first."
        )


def _reset_class_settings(settings: Settings, previous: Settings) -> Settings:
    """Reset each setting that names classes to its default, unless it differs from `previous`."""
    defaults = Settings()
    stale_names = [
        name
        for name, spec in SETTING_SPECS.items()
        if spec.resets_with_classes and getattr(settings, name) == getattr(previous, name)
    ]
    return settings.with_changes(**{name: getattr(defaults, name) for name in stale_names})
