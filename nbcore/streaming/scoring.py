"""Batch scoring: predictions, probabilities and top contributions."""

from collections import Counter
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.data.diagnostics.base import Diagnostic
from nbcore.data.diagnostics.quality import UnknownLabels, UnseenValues
from nbcore.data.diagnostics.scoring import RequiredColumnsEmpty
from nbcore.data.labels import NO_LABEL, NO_PREDICTION, UNKNOWN_LABEL
from nbcore.data.table import Features
from nbcore.inspection.margins import compute_margins
from nbcore.inspection.top_contributions import list_top_contributions
from nbcore.model.classifier import Model
from nbcore.model.column_inference import match_row_labels
from nbcore.model.column_mapping import ColumnMapping, diagnose_invalid_cells
from nbcore.model.discrete import DiscreteLikelihood
from nbcore.model.encoding import EncodedFeatures
from nbcore.numerics import compute_posterior
from nbcore.schema.row_sampling import take_sorted_rows
from nbcore.text.term_lists import TermLists

TIE_MARKER = "(a tie)"
IMPOSSIBLE_MARKER = "(impossible in every class)"
# The maximum size of one (rows, classes) score matrix.
_MAX_SCORES_PER_BLOCK = 2_000_000
# Higher fractions of out-of-vocabulary terms or categories produce a warning.
_MAX_UNSEEN_TERM_FRACTION = 0.2
_MAX_UNSEEN_CATEGORY_FRACTION = 0.05
# The key for all text columns together in the per-column counters.
_TEXT_KEY = None


@dataclass(frozen=True)
class ScoringSummary:
    """Counts collected during scoring. Summaries of several batches are combined with `+`."""

    # Rows by predicted class, or NO_PREDICTION.
    prediction_counts: Counter[int] = field(default_factory=Counter)
    # Labeled rows by outcome: "right", "wrong", or "unknown" if the label is not a class of the model.
    outcome_counts: Counter[str] = field(default_factory=Counter)
    # By column, or _TEXT_KEY: all values, out-of-vocabulary values, and non-numeric cells in numeric columns.
    value_counts: Counter[str | None] = field(default_factory=Counter)
    unseen_counts: Counter[str | None] = field(default_factory=Counter)
    invalid_cell_counts: Counter[str] = field(default_factory=Counter)
    # By source column, the rows of the batches in which it has no value.
    empty_row_counts: Counter[str] = field(default_factory=Counter)
    # The rows that the model's review rule refers to a person.
    review_count: int = 0

    def __add__(self, other: ScoringSummary) -> ScoringSummary:
        return ScoringSummary(*(getattr(self, item.name) + getattr(other, item.name) for item in fields(self)))

    @property
    def row_count(self) -> int:
        """The number of scored rows."""
        return self.prediction_counts.total()

    @property
    def accuracy(self) -> float | None:
        """The fraction of labeled rows predicted correctly, or None if no row has a label."""
        return self.outcome_counts["right"] / self.outcome_counts.total() if self.outcome_counts.total() else None

    def list_warnings(self) -> list[Diagnostic]:
        """Return diagnostics for missing, invalid and unseen values. Raise InputError for a number column of text."""
        diagnostics: list[Diagnostic] = [
            diagnose_invalid_cells(name, invalid_count, self.value_counts[name])
            for name, invalid_count in self.invalid_cell_counts.items()
            if invalid_count
        ]
        if empty_columns := tuple(name for name, count in self.empty_row_counts.items() if count == self.row_count):
            diagnostics.insert(0, RequiredColumnsEmpty(empty_columns))
        for column, unseen_count in self.unseen_counts.items():
            max_fraction = _MAX_UNSEEN_TERM_FRACTION if column is _TEXT_KEY else _MAX_UNSEEN_CATEGORY_FRACTION
            if unseen_count > self.value_counts[column] * max_fraction:
                diagnostics.append(UnseenValues(column, unseen_count, self.value_counts[column]))
        if unknown_count := self.outcome_counts["unknown"]:
            diagnostics.append(UnknownLabels(unknown_count))
        return diagnostics


@dataclass(frozen=True, eq=False)
class ScoringBatch:
    """Rows encoded for scoring. They depend on the model's counts and tokenizer, but not on alpha or the priors."""

    cells: pa.Table
    column_mapping: ColumnMapping
    features: Features
    # Term ids refer to the model's vocabularies; terms outside its vocabulary masks are dropped.
    encoded: EncodedFeatures
    labels: np.ndarray | None
    summary: ScoringSummary

    @classmethod
    def from_cells(cls, cells: pa.Table, column_mapping: ColumnMapping, model: Model) -> Self:
        """Extract and encode the features of `cells` for `model`, counting invalid and unseen values."""
        features, invalid_cell_counts = column_mapping.extract_features(cells)
        encoded = model.encode_features(features)
        summary = ScoringSummary(invalid_cell_counts=Counter(invalid_cell_counts))
        summary.empty_row_counts.update(dict.fromkeys(column_mapping.find_empty_columns(cells, features), len(cells)))
        finite_counts = np.isfinite(features.numbers).sum(axis=1).tolist()
        summary.value_counts.update(dict(zip(invalid_cell_counts, finite_counts, strict=True)))

        def map_to_model_vocabulary(
            column: str | None, term_lists: TermLists, likelihood: DiscreteLikelihood
        ) -> TermLists:
            term_counts = likelihood.term_counts
            model_ids = term_counts.vocabulary.lookup_ids(term_lists.vocabulary)
            batch_ids = np.flatnonzero(model_ids >= 0)
            shared_ids = model_ids[batch_ids]
            if column not in model.counts.transforms:
                occurrence_counts = term_lists.count_term_tokens()
                seen_count = int(occurrence_counts[batch_ids[term_counts.total_counts[shared_ids] > 0]].sum())
                summary.value_counts[column] = int(occurrence_counts.sum())
                summary.unseen_counts[column] = summary.value_counts[column] - seen_count
            active_ids = np.full(len(model_ids), -1)
            active_ids[batch_ids] = np.where(likelihood.vocabulary_mask[shared_ids], shared_ids, -1)
            return term_lists.map_terms(term_counts.vocabulary, active_ids)

        text_terms = None
        if model.text_likelihood and encoded.term_lists:
            text_terms = map_to_model_vocabulary(_TEXT_KEY, encoded.term_lists, model.text_likelihood)
        categories = {
            name: map_to_model_vocabulary(name, term_lists, model.category_likelihoods[name])
            for name, term_lists in encoded.categories.items()
        }
        return cls(
            cells=cells,
            column_mapping=column_mapping,
            features=features,
            encoded=replace(encoded, term_lists=text_terms, categories=categories),
            labels=None
            if column_mapping.label_column is None
            else match_row_labels(cells, column_mapping.label_column, model),
            summary=summary,
        )


@dataclass(frozen=True, eq=False)
class BatchPredictions:
    """Lazily computed predictions of `model` for `batch`."""

    model: Model
    batch: ScoringBatch

    @cached_property
    def _results(self) -> tuple[np.ndarray, np.ndarray, int]:
        """The predicted classes, their confidences, and the number of rows that need review."""
        encoded = self.batch.encoded
        predicted = np.empty(encoded.row_count, int)
        confidences = np.empty(encoded.row_count)
        review_count = 0
        blocks = split_scoring_blocks(encoded.row_count, self.model)
        for block in blocks:
            scores = self.model.compute_log_scores(encoded if len(blocks) == 1 else encoded.take_rows(np.r_[block]))
            predicted[block] = self.model.predict_classes(scores)
            confidences[block] = _compute_confidence(self.model, scores, predicted[block])
            if rule := self.model.review_rule:
                review_count += int(rule.compute_review_mask(scores, predicted[block]).sum())
        return predicted, confidences, review_count

    @property
    def predicted(self) -> np.ndarray:
        """Class indices of shape (rows,), or NO_PREDICTION."""
        return self._results[0]

    def find_least_confident_rows(self, max_count: int) -> np.ndarray:
        """Return the indices of at most `max_count` rows, in order of increasing confidence."""
        confidences = self._results[1]
        if max_count < len(confidences):
            row_indices = np.flatnonzero(confidences <= np.partition(confidences, max_count)[max_count])
        else:
            row_indices = np.arange(len(confidences))
        return row_indices[np.argsort(confidences[row_indices], kind="stable")[:max_count]]

    @cached_property
    def summary(self) -> ScoringSummary:
        """The batch's summary, including prediction and outcome counts."""
        return summarize_batch_predictions(self.batch, self.predicted, self._results[2])


def _compute_confidence(model: Model, scores: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Return each row's highest posterior, or its decision margin if `model` has a threshold."""
    if model.settings.threshold is not None:
        return np.where(predicted == NO_PREDICTION, -1, compute_margins(model, scores))
    return compute_posterior(scores).max(axis=1)


def split_scoring_blocks(row_count: int, model: Model) -> list[slice]:
    """Split `row_count` rows into slices that bound the size of the (rows, classes) score matrix."""
    block_rows = max(_MAX_SCORES_PER_BLOCK // len(model.classes), 1)
    return [slice(start, min(start + block_rows, row_count)) for start in range(0, row_count, block_rows)]


def summarize_batch_predictions(batch: ScoringBatch, predicted: np.ndarray, review_count: int) -> ScoringSummary:
    """Add the counts of `predicted`, class indices of shape (rows,), to the summary of `batch`."""
    # `bincount` needs non-negative values, so the indices are shifted to start at NO_PREDICTION.
    counts = np.bincount(predicted - NO_PREDICTION).tolist()
    prediction_counts = Counter(dict(enumerate(counts, start=NO_PREDICTION)))
    outcome_counts: Counter[str] = Counter()
    if (labels := batch.labels) is not None:
        outcome_counts["right"] = int(np.count_nonzero((labels == predicted) & (labels != NO_LABEL)))
        outcome_counts["unknown"] = int(np.count_nonzero(labels == UNKNOWN_LABEL))
        outcome_counts["wrong"] = int(np.count_nonzero(labels >= 0)) - outcome_counts["right"]
    return batch.summary + ScoringSummary(
        prediction_counts=prediction_counts, outcome_counts=outcome_counts, review_count=review_count
    )


def build_prediction_schema(model: Model, existing_names: list[str]) -> pa.Schema:
    """Return the schema of the appended columns. A name that collides with `existing_names` gets a numeric suffix."""
    used_names = {name.casefold() for name in existing_names}

    def reserve_name(base_name: str) -> str:
        name = base_name
        suffix = 1
        while name.casefold() in used_names:
            suffix += 1
            name = f"{base_name}_{suffix}"
        used_names.add(name.casefold())
        return name

    probability_names = ["probability", *(f"P({name})" for name in model.display_names)]
    probability_fields = [(reserve_name(name), pa.float64()) for name in probability_names]
    review_fields = [(reserve_name("needs_review"), pa.bool_())] if model.review_rule else []
    return pa.schema(
        [
            (reserve_name("prediction"), pa.string()),
            *probability_fields,
            *review_fields,
            (reserve_name("reasons"), pa.string()),
        ]
    )


def score_batch_rows(
    model: Model, batch: ScoringBatch, row_indices: np.ndarray | None = None
) -> tuple[pa.Table, np.ndarray]:
    """Return the rows of `batch` (all, or `row_indices`) with prediction columns appended, and their class indices."""
    cells = batch.cells
    encoded = batch.encoded
    messages = batch.features.messages
    if row_indices is not None:
        sorted_indices, inverse_indices = np.unique(row_indices, return_inverse=True)
        cells = take_sorted_rows(cells, sorted_indices).take(inverse_indices)
        encoded = encoded.take_rows(row_indices)
        if messages is not None:
            messages = take_sorted_rows(pa.table([messages], ["message"]), sorted_indices)[0].take(inverse_indices)
    scores = model.compute_log_scores(encoded)
    probabilities = compute_posterior(scores)
    top_class_mask = model.compute_top_class_mask(scores)
    top_class_counts = top_class_mask.sum(axis=1)
    is_impossible = top_class_counts == 0
    predicted = top_class_mask.argmax(axis=1)
    all_rows = np.arange(encoded.row_count)
    runner_up_scores = np.maximum(scores, np.finfo(float).min)
    runner_up_scores[all_rows, predicted] = -np.inf
    cell_values = {
        name: cells[batch.column_mapping.source_columns[name]] for name, kind in model.kinds.items() if kind != "text"
    }
    reasons = list_top_contributions(model, encoded, messages, cell_values, predicted, runner_up_scores.argmax(axis=1))
    if (top_class_counts != 1).any():
        reasons = pc.if_else(top_class_counts == 1, reasons, pc.if_else(is_impossible, IMPOSSIBLE_MARKER, TIE_MARKER))
    predictions = np.where(is_impossible, NO_PREDICTION, predicted)
    prediction_columns = [
        pa.array(model.display_names).take(pa.array(predicted, mask=is_impossible)),
        pa.array(probabilities[all_rows, predicted], mask=is_impossible),
        *(np.ascontiguousarray(column) for column in probabilities.T),
        *([model.review_rule.compute_review_mask(scores, predictions)] if model.review_rule else []),
        reasons,
    ]
    names = [*cells.column_names, *build_prediction_schema(model, cells.column_names).names]
    return pa.table([*cells.columns, *prediction_columns], names), predictions


def get_review_mask(model: Model, scored_table: pa.Table) -> np.ndarray:
    """Return the `needs_review` column of a table from `score_batch_rows`, or all False if `model` has no rule."""
    return scored_table.columns[-2].to_numpy() if model.review_rule else np.zeros(len(scored_table), bool)


def build_scored_table(model: Model, batch: ScoringBatch) -> pa.Table:
    """Return the cells of `batch` with the prediction columns appended."""
    blocks = split_scoring_blocks(batch.encoded.row_count, model)
    return pa.concat_tables(
        score_batch_rows(model, batch, np.r_[block] if len(blocks) > 1 else None)[0] for block in blocks
    )
