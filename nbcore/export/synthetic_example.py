"""The default example of an export, which discloses no row: a common phrase and typical values."""

from typing import NamedTuple

import numpy as np

from nbcore.data.example import Example
from nbcore.data.feature_kinds import get_count_columns
from nbcore.export.common_phrases import find_common_phrases
from nbcore.export.disclosure import MIN_PUBLIC_ROW_COUNT, list_scrubbed_messages
from nbcore.inspection.explanation import Explanation, explain_example
from nbcore.inspection.feature_contributions import IgnoreReason
from nbcore.inspection.representative_rows import build_typical_example
from nbcore.inspection.term_importance import find_discriminative_terms
from nbcore.inspection.typed_words import build_whole_word_model
from nbcore.inspection.word_attribution import group_terms_by_word
from nbcore.model.classifier import Model
from nbcore.model.discrete import DiscreteLikelihood
from nbcore.model.parameters import rank_classes_by_size, select_featured_class
from nbcore.training.rows import get_raw_column_values
from nbcore.training.run import Run

# A message is chosen from this many discriminative terms per class, preferring words of this length or more.
_CANDIDATE_TERM_COUNT = 20
_MIN_PREFERRED_WORD_LENGTH = 4
_CANDIDATE_PHRASE_COUNT = 50
_MAX_SEARCHED_MESSAGES = 3000
_MAX_SEARCHED_LENGTH = 400
_MIN_PHRASE_PROBABILITY = 0.8


class WorkedExample(NamedTuple):
    """An `example` and, unless the user chose it, a `caption` that says where it comes from."""

    example: Example
    caption: str = ""


def create_synthetic_example(model: Model, run: Run | None) -> WorkedExample:
    """Return a typical row of the featured class, or of the largest if that has too few rows to stay anonymous."""
    class_counts = model.counts.class_counts
    class_index = select_featured_class(model)
    if class_counts[class_index] < MIN_PUBLIC_ROW_COUNT:
        class_index = int(class_counts.argmax())
    values = dict(build_typical_example(model, class_index).values)
    for column, value in values.items():
        if isinstance(value, float):
            values[column] = _select_typical_number(model, run, class_index, column, value)
    if not model.text_likelihood:
        return WorkedExample(Example(values=values), "This example is made up from typical values.")
    if phrase := _select_common_phrase(model, run, class_index, values):
        caption = f"This example is a phrase that at least {MIN_PUBLIC_ROW_COUNT} different messages share"
        return WorkedExample(Example(phrase, values), f"{caption}{', with typical values' if values else ''}.")
    likelihood = build_whole_word_model(model, run).required_text_likelihood
    contrast_class = next(index for index in rank_classes_by_size(model) if index != class_index)
    supporting_terms = _find_example_terms(likelihood, class_index, contrast_class)
    opposing_terms = _find_example_terms(likelihood, contrast_class, class_index)
    example = Example(" ".join(supporting_terms[:2] + opposing_terms[:1]), values)
    return WorkedExample(example, "This example is made up: it is a list of telling words, not a sentence.")


def _select_common_phrase(
    model: Model, run: Run | None, class_index: int, values: dict[str, float | str | None]
) -> str | None:
    """Return the first common phrase that is confidently predicted as `class_index`, or else the most probable one."""
    if not (run and run.has_training_rows) or get_count_columns(model.kinds):
        return None
    term_counts = model.required_text_likelihood.term_counts
    messages = list_scrubbed_messages(run.training, class_index, _MAX_SEARCHED_MESSAGES, _MAX_SEARCHED_LENGTH)
    ranks = {}
    for phrase in find_common_phrases(messages, _CANDIDATE_PHRASE_COUNT):
        explanation = explain_example(model, Example(phrase, values))
        term_ids = np.array([term.feature_index for term in explanation.terms if term.kind == "word"], np.intp)
        is_public = len(term_counts.select_public_ids(term_ids)) == len(term_ids) and not any(
            item.code is IgnoreReason.BANNED for item in explanation.ignored
        )
        if is_public and len(term_ids) and explanation.top_classes == [class_index]:
            probability = min(explanation.posterior[class_index], _MIN_PHRASE_PROBABILITY)
            ranks[phrase] = probability, _has_one_leading_word(explanation)
    return max(ranks, key=ranks.__getitem__, default=None)


def _has_one_leading_word(explanation: Explanation) -> bool:
    """Return whether the headline's first word, against all classes, is also the chart's, against the runner-up."""
    by_word = group_terms_by_word(explanation)
    predicted_class, runner_up = by_word.ranked_classes[:2]
    against_rest = by_word.compute_contributions_against_rest(predicted_class)
    against_runner_up = by_word.compute_contributions(predicted_class, runner_up)
    is_word = [term.kind == "word" for term in by_word.terms]
    return bool(against_rest[is_word].argmax() == against_runner_up[is_word].argmax())


def _select_typical_number(model: Model, run: Run | None, class_index: int, column: str, estimate: float) -> float:
    """Return the class's median, rounded unless many rows share it; without rows, `estimate` rounded."""
    if run and run.has_training_rows:
        rows = run.training.train_rows
        values = get_raw_column_values(run.training, column, rows)
        class_values = values[(run.training.labels[rows] == class_index) & np.isfinite(values)]
        if len(class_values) >= MIN_PUBLIC_ROW_COUNT:
            median = float(np.quantile(class_values, 0.5, method="lower"))
            is_common = np.count_nonzero(values == median) >= MIN_PUBLIC_ROW_COUNT
            # A value with more than two decimals may be a coordinate, however many rows share it.
            return median if is_common and median == round(median, 2) and abs(median) < 1e6 else _round_value(median)
    if column in model.counts.number_columns and column not in model.counts.transforms:
        moments = model.counts.moments[:, model.get_number_column_index(column)]
        # Whole numbers have a whole sum in every class.
        sums = moments.n * moments.mean
        if np.allclose(sums, np.round(sums), rtol=0, atol=1e-6):
            estimate = float(np.round(estimate))
    return _round_value(estimate)


def _round_value(value: float) -> float:
    """Round to three significant digits; a whole number below 10,000, such as a year, is kept."""
    return value if value.is_integer() and abs(value) < 10_000 else float(f"{value:.3g}")


def _find_example_terms(likelihood: DiscreteLikelihood, class_index: int, contrast_class: int) -> list[str]:
    """Return the terms that most favor `class_index` over `contrast_class`, with alphabetic words first."""
    term_ids, _ = find_discriminative_terms(likelihood, class_index, contrast_class, _CANDIDATE_TERM_COUNT)
    terms = [likelihood.term_counts.vocabulary[term_id] for term_id in term_ids]
    return sorted(terms, key=lambda term: not (term.isalpha() and len(term) >= _MIN_PREFERRED_WORD_LENGTH))
