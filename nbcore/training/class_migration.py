"""Conversion of the settings and edits that name classes or rows from one `class_map` to another."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nbcore.data.edits import Edit
from nbcore.data.labels import NO_LABEL
from nbcore.data.table import Dataset
from nbcore.errors import InputError
from nbcore.formatting.strings import quote_text
from nbcore.settings import Settings


@dataclass(frozen=True, eq=False)
class ClassMigration:
    """`old` and `new` are two class mappings of the same rows. A *file class* is a class before either mapping."""

    old: Dataset
    new: Dataset

    @cached_property
    def _file_dataset(self) -> Dataset:
        return self.new.unmapped or self.new

    @cached_property
    def _file_class_counts(self) -> np.ndarray:
        return np.bincount(self._file_dataset.labels, minlength=len(self._file_dataset.classes))

    @cached_property
    def _old_indices(self) -> np.ndarray:
        return self._map_file_classes(self.old)

    @cached_property
    def _new_indices(self) -> np.ndarray:
        return self._map_file_classes(self.new)

    def _map_file_classes(self, dataset: Dataset) -> np.ndarray:
        """Return the index of each file class in `dataset.classes`, or NO_LABEL if it is excluded."""
        indices = np.full(len(self._file_class_counts), NO_LABEL)
        indices[self._file_dataset.labels[_get_file_rows(dataset)]] = dataset.labels
        return indices

    def _list_file_classes(self, old_class: str) -> np.ndarray:
        return np.flatnonzero(self._old_indices == self.old.classes.index(old_class))

    def migrate_class(self, old_class: str) -> str | None:
        """Return the new class that holds most of the rows of `old_class`, or None if all of them are excluded."""
        members = [index for index in self._list_file_classes(old_class) if self._new_indices[index] != NO_LABEL]
        if not members:
            return None
        return self.new.classes[np.bincount(self._new_indices[members], self._file_class_counts[members]).argmax()]

    def migrate_settings(self, settings: Settings, positive_class: str) -> Settings:
        """Convert `catch`, `threshold` and `priors`. `positive_class` is the old class that a threshold applies to."""
        if settings.catch is not None or settings.threshold is not None:
            catch = self.migrate_class(positive_class)
            settings = settings.with_changes(catch=catch, threshold=None if catch is None else settings.threshold)
        if isinstance(settings.priors, dict):
            settings = settings.with_changes(priors=self._migrate_priors(settings.priors) or "learnt")
        return settings

    def _migrate_priors(self, priors: dict[str, float]) -> dict[str, float]:
        """Divide each prior among its file classes by row count. A class that was excluded gets its row fraction."""
        counts = self._file_class_counts
        weights = counts / counts.sum()
        for name, prior in priors.items():
            members = self._list_file_classes(name)
            weights[members] = prior * counts[members] / counts[members].sum()
        is_retained = self._new_indices != NO_LABEL
        totals = np.bincount(self._new_indices[is_retained], weights[is_retained])
        return dict(zip(self.new.classes, (totals / totals.sum()).tolist(), strict=True)) if totals.any() else {}

    def migrate_edits(self, edits: tuple[Edit, ...]) -> tuple[Edit, ...]:
        """Convert the rows and labels of `edits`. Raise InputError if one of them has no equivalent."""
        return tuple(self._migrate_label(self._migrate_row(edit)) for edit in edits)

    def _migrate_row(self, edit: Edit) -> Edit:
        if edit.action not in ("relabel", "drop"):
            return edit
        if edit.row >= self.old.row_count:
            return replace(edit, row=edit.row - self.old.row_count + self.new.row_count)
        file_row = _get_file_rows(self.old)[edit.row]
        file_class = self._file_dataset.labels[file_row]
        if self._new_indices[file_class] == NO_LABEL:
            raise _build_excluded_class_error(self._file_dataset.classes[file_class])
        return replace(edit, row=int(np.searchsorted(_get_file_rows(self.new), file_row)))

    def _migrate_label(self, edit: Edit) -> Edit:
        if edit.action not in ("teach", "relabel"):
            return edit
        file_classes = self._file_dataset.classes
        members = self._list_file_classes(edit.label)
        # An edit that was made before a merge, or under a file class's own name, refers to that class alone.
        named_members = [index for index in members if file_classes[index] == (edit.file_label or edit.label)]
        members = np.array(named_members) if named_members else members
        targets = set(self._new_indices[members].tolist()) - {NO_LABEL}
        if not targets:
            raise _build_excluded_class_error(edit.label)
        if len(targets) > 1 and edit.label in self.new.classes:
            return edit
        if len(targets) > 1:
            raise InputError(
                f"Your teaching uses the merged class {quote_text(edit.label)}; undo that teaching before splitting it."
            )
        label = self.new.classes[targets.pop()]
        file_label = file_classes[members[0]] if len(members) == 1 else label
        return replace(edit, label=label, file_label="" if file_label == label else file_label)


def _get_file_rows(dataset: Dataset) -> np.ndarray:
    return np.arange(dataset.row_count) if dataset.unmapped_rows is None else dataset.unmapped_rows


def _build_excluded_class_error(class_name: str) -> InputError:
    return InputError(
        f"Your teaching refers to the class {quote_text(class_name)}; undo it before setting the class aside."
    )
