"""Detection of columns that encode the label together, and of coarser or finer forms of the label.

A real predictor can also decide a class, as feathers decide that an animal is a bird. Each test therefore needs a
second sign: the columns' names or positions, an exact encoding, or a text that they annotate.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nbcore.data.column_names import (
    LABEL_NAMES,
    LIKELY_LABEL_NAMES,
    OBSERVATION_PREFIXES,
    VOTER_NAMES,
    has_name_keyword,
    is_generated_name,
    is_name_in,
    split_column_name,
)
from nbcore.data.conversion import factorize_column
from nbcore.data.labels import match_labels
from nbcore.data.role_reasons import RoleReason
from nbcore.parallel import map_blocks
from nbcore.schema.association import MAX_LEAK_P_VALUE, is_determined_by, mask_nested_flags, standardize_rows
from nbcore.schema.profiling import MIN_SIGNIFICANT_ROWS, ColumnProfile
from nbcore.schema.table_sample import TableSample

MIN_ROWS_PER_VALUE = 5
# An encoding of the label may have a few annotation errors.
MIN_NOISY_PURITY = 0.98
MAX_SUB_LABEL_COUNT = 30
_MIN_COVERAGE = 0.95
_MIN_SIBLING_CORRELATION = 0.2
_MIN_SUB_LABEL_DENSITY = 0.6
_MAX_SCATTERED_SUB_LABEL_COUNT = 8
_MIN_DECISIVE_VOTE_FRACTION = 0.5
_MIN_VOTE_CORRELATION = 0.3
_MAX_VOTE_CLASS_COUNT = 100
_MIN_CONSTANT_TOTAL_FRACTION = 0.5
# The sampled values of this many columns fit in the CPU cache.
_CORRELATION_BLOCK_COLUMNS = 25


@dataclass(frozen=True, eq=False)
class JointLeakDetector:
    """Tests the `candidates` against `labels`, which holds each sampled row's index into `classes`."""

    sample: TableSample
    candidates: list[ColumnProfile]
    label_column: str
    classes: tuple[str, ...]
    labels: np.ndarray

    def detect_leaks(self) -> dict[str, RoleReason]:
        """Return the reason for each leaking column."""
        if len(self.labels) < MIN_SIGNIFICANT_ROWS or np.count_nonzero(self._class_counts) < 2:
            return {}
        # A later entry takes precedence.
        return (
            dict.fromkeys(self._find_nested_labels(), RoleReason.NESTED_LABEL)
            | dict.fromkeys(self._find_sibling_flags(), RoleReason.SIBLING_LABEL)
            | dict.fromkeys((*self.find_vote_counts(), *self._find_voters()), RoleReason.LABEL_VOTES)
            | dict.fromkeys(self._find_sub_labels(), RoleReason.SUB_LABEL)
            | dict.fromkeys(self._find_one_hot_copy(), RoleReason.ONE_HOT_COPY)
        )

    @cached_property
    def _class_counts(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=len(self.classes))

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {profile.name: index for index, profile in enumerate(self.sample.profiles)}

    @cached_property
    def _flag_names(self) -> list[str]:
        flags = self.sample.flags
        return [profile.name for profile in self.candidates if profile.name in flags and flags[profile.name].any()]

    @cached_property
    def _flag_counts(self) -> np.ndarray:
        """The number of true rows, of shape (flags, classes)."""
        counts = [
            np.bincount(self.labels[self.sample.flags[name]], minlength=len(self.classes)) for name in self._flag_names
        ]
        return np.array(counts, int).reshape(-1, len(self.classes))

    def _is_named_after_class(self, name: str, class_index: int) -> bool:
        class_words = split_column_name(self.classes[class_index])
        return bool(class_words) and set(class_words) <= set(split_column_name(name))

    def _compute_density(self, names: list[str]) -> float:
        """Return the fraction that `names` make up of the columns, other than the label, that they span."""
        first, last = self._positions[names[0]], self._positions[names[-1]]
        return len(names) / (last - first + 1 - (first < self._positions[self.label_column] < last))

    def _find_one_hot_copy(self) -> list[str]:
        """Find indicators of single classes: those named after their class, or a full set."""
        counts = self._flag_counts
        class_indices = counts.argmax(axis=1)
        overlaps = counts.max(axis=1) / np.maximum(counts.sum(axis=1), self._class_counts[class_indices])
        indicators = {
            self._flag_names[index]: int(class_indices[index]) for index in np.flatnonzero(overlaps >= _MIN_COVERAGE)
        }
        missing_count = np.count_nonzero(self._class_counts) - len(set(indicators.values()))
        # An encoder may omit one class, which the other columns imply.
        if not missing_count or (missing_count == 1 < len(indicators) and self._compute_density([*indicators]) == 1):
            return list(indicators)
        return [name for name, class_index in indicators.items() if self._is_named_after_class(name, class_index)]

    def _find_sub_labels(self) -> list[str]:
        """Find flags that each imply a class, and whose OR covers every class but one."""
        counts = self._flag_counts
        class_count = np.count_nonzero(self._class_counts)
        if class_count > 2 and not self.sample.has_text:
            return []
        class_indices = counts.argmax(axis=1)
        is_pure = counts.max(axis=1) >= MIN_NOISY_PURITY * counts.sum(axis=1)
        p_values = (self._class_counts[class_indices] / len(self.labels)) ** counts.max(axis=1)
        is_sub_label = np.zeros(len(counts), bool)
        coverages = []
        for class_index in np.unique(class_indices[is_pure]):
            is_member = is_pure & (class_indices == class_index)
            flags = self.sample.stack_flags([self._flag_names[index] for index in np.flatnonzero(is_member)])
            if (coverage := flags.any(axis=0)[self.labels == class_index].mean()) >= _MIN_COVERAGE:
                is_sub_label |= is_member
                coverages.append(coverage)
        names = [self._flag_names[index] for index in np.flatnonzero(is_sub_label)]
        significant_count = np.count_nonzero(p_values[is_sub_label] < MAX_LEAK_P_VALUE)
        if len(coverages) < class_count - 1 or significant_count < 2 or len(names) > MAX_SUB_LABEL_COUNT:
            return []
        is_exact = min(coverages) == 1 and len(names) <= _MAX_SCATTERED_SUB_LABEL_COUNT
        return names if is_exact or self._compute_density(names) >= _MIN_SUB_LABEL_DENSITY else []

    def _find_sibling_flags(self) -> list[str]:
        """Find the other annotations, if the label is one flag of a one-hot group or of a multi-label text."""
        sample = self.sample
        label = self.label_column
        if label not in sample.flags:
            return []
        for group in sample.one_hot_groups:
            if label in group:
                return [name for name in self._flag_names if name in group]
        if not sample.has_text or label.casefold() in LABEL_NAMES:
            return []
        run = next((set(run) for run in sample.flag_runs if label in run), set())
        names = [
            name
            for name in self._flag_names
            if name in run and OBSERVATION_PREFIXES.isdisjoint(split_column_name(name)[:1])
        ]
        flags, label_flags = sample.stack_flags(names), sample.flags[label]
        is_nested = mask_nested_flags(flags, label_flags) | mask_nested_flags(label_flags, flags)
        correlations = standardize_rows(flags) @ standardize_rows(label_flags[np.newaxis])[0]
        related_count = np.count_nonzero(is_nested | (correlations >= _MIN_SIBLING_CORRELATION))
        return names if is_nested.any() and related_count > 1 else []

    def find_vote_counts(self) -> list[str]:
        """Find a numeric column for each class, such that the largest value in a row names its class."""
        profiles = [
            profile
            for profile in self.candidates
            if profile.numbers is not None and profile.name not in self.sample.flags
        ]
        present_classes = np.flatnonzero(self._class_counts)
        if not 2 <= len(present_classes) <= min(len(profiles), _MAX_VOTE_CLASS_COUNT):
            return []
        is_class = self.labels == present_classes[:, np.newaxis]

        def stack_values(selected: Iterable[ColumnProfile]) -> np.ndarray:
            values = np.array([self.sample.get_numbers(profile) for profile in selected])
            np.putmask(values, np.isnan(values), 0)
            return values

        class_scores = standardize_rows(is_class)
        correlations = np.vstack(
            map_blocks(
                lambda block: standardize_rows(stack_values(profiles[block])) @ class_scores.T,
                len(profiles),
                _CORRELATION_BLOCK_COLUMNS,
            )
        )
        column_indices = correlations.argmax(axis=0)
        if len(set(column_indices)) < len(present_classes) or correlations.max(axis=0).min() < _MIN_VOTE_CORRELATION:
            return []
        votes = stack_values(profiles[index] for index in column_indices)
        if (agreement := _compute_vote_agreement(votes, is_class)) < MIN_NOISY_PURITY:
            return []
        names = [profiles[index].name for index in column_indices]
        # Well-separated measurements also have an argmax that follows the class.
        _, total_counts = np.unique(votes.sum(axis=0).round(2), return_counts=True)
        has_constant_total = total_counts.max() >= _MIN_CONSTANT_TOTAL_FRACTION * len(self.labels)
        are_counts = agreement == 1 and not votes.min(axis=1).any() and (votes == votes.round()).all()
        has_class_names = all(map(self._is_named_after_class, names, present_classes, strict=True))
        return names if self.sample.has_text or has_constant_total or are_counts or has_class_names else []

    def _find_voters(self) -> list[str]:
        """Find columns that each hold one annotator's class, such that the label is the majority."""
        if len(self.classes) > _MAX_VOTE_CLASS_COUNT:
            return []
        # Features share the values of a numeric or flag label by coincidence.
        has_distinctive_classes = self.label_column not in self.sample.flags and all(
            map(split_column_name, self.classes)
        )
        is_class = self.labels == np.arange(len(self.classes))[:, np.newaxis]
        chance_agreement = np.square(self._class_counts / len(self.labels)).sum()
        votes = np.zeros(is_class.shape, np.int32)
        names = []
        for profile in self.candidates:
            if profile.distinct_count > len(self.classes) + 1 or not (
                self.sample.has_text or has_distinctive_classes or has_name_keyword(profile.name, VOTER_NAMES)
            ):
                continue
            choices = match_labels(self.sample.cells[profile.name], self.classes)
            rows = np.flatnonzero(choices >= 0)
            excess_agreement = np.count_nonzero(choices == self.labels) - chance_agreement * len(rows)
            if excess_agreement > _MIN_VOTE_CORRELATION * (1 - chance_agreement) * len(rows):
                votes[choices[rows], rows] += 1
                names.append(profile.name)
        agreement = _compute_vote_agreement(votes, is_class)
        if has_distinctive_classes or all(has_name_keyword(name, VOTER_NAMES) for name in names):
            return names if len(names) > 1 and agreement >= MIN_NOISY_PURITY else []
        return names if len(names) > 2 and agreement == 1 else []

    def _find_nested_labels(self) -> Iterator[str]:
        """Find categories that follow from the class (coarser labels), or from which the class follows (finer)."""
        sample = self.sample
        class_count = np.count_nonzero(self._class_counts)
        label_position = self._positions[self.label_column]
        coarser_codes = {}
        for profile in self.candidates:
            name = profile.name
            has_label_name = is_name_in(name, LIKELY_LABEL_NAMES) or (
                not is_generated_name(name) and self.label_column.casefold() in name.casefold() and len(name) > 3
            )
            is_nominal = profile.numbers is None and name not in sample.flags
            if (
                profile.kind == "text"
                or (profile.numbers is not None and not profile.is_integer)
                or not ((is_nominal and profile.distinct_count < class_count) or sample.has_text)
                or len(self.labels) < MIN_ROWS_PER_VALUE * max(profile.distinct_count, class_count)
            ):
                continue
            _, codes = factorize_column(sample.cells[name])
            is_headerless_neighbor = is_generated_name(name) and abs(self._positions[name] - label_position) == 1
            if profile.distinct_count < class_count and is_determined_by(codes, self.labels):
                if sample.has_text or has_label_name or is_headerless_neighbor:
                    yield name
                coarser_codes[name] = codes
            elif (
                sample.has_text
                and (has_label_name or is_headerless_neighbor or (is_nominal and class_count > 2))
                and is_determined_by(self.labels, codes)
            ):
                yield name
        # The factors of a label that is their combination, such as a genotype and a treatment.
        if len(coarser_codes) > 1 and self._compute_density(list(coarser_codes)) == 1:
            _, combined_codes = np.unique(np.array(list(coarser_codes.values())), axis=1, return_inverse=True)
            if is_determined_by(self.labels, combined_codes):
                yield from coarser_codes


def _compute_vote_agreement(votes: np.ndarray, is_class: np.ndarray) -> float:
    """Return the fraction of rows whose class has the most `votes`, or 0 if most rows are ties.

    Both arrays have shape (classes, rows).
    """
    is_maximum = votes == votes.max(axis=0)
    if (is_maximum.sum(axis=0) == 1).mean() < _MIN_DECISIVE_VOTE_FRACTION:
        return 0.0
    return float((is_maximum & is_class).any(axis=0).mean())
