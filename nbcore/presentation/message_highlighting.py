"""Segmentation of a message into highlighted words and plain text, for the dashboard and the exports."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from nbcore.data.count_block import FRACTION_MARKER
from nbcore.formatting.numbers import format_exponential, format_number, format_quantity, format_small_ratio
from nbcore.formatting.strings import isolate_bidi_text, quote_text, truncate_name
from nbcore.inspection.explanation import Explanation
from nbcore.inspection.feature_contributions import FeatureContribution, IgnoredFeature, IgnoreReason
from nbcore.inspection.word_attribution import group_terms_by_word
from nbcore.model.classifier import Model
from nbcore.presentation.ignored_features import describe_ignore_reason
from nbcore.text.count_tokenizer import CountTokenizer
from nbcore.text.tokenizer import Token

_MAX_DISPLAYED_CHARACTERS = 3000
_MAX_TOOLTIP_TERMS = 5
# Infinite contributions (a class with zero probability) are clipped to this magnitude.
_MAX_CONTRIBUTION = 1e6


@dataclass(frozen=True)
class HighlightedWord:
    """One occurrence of a word. A positive `contribution`, which sets its tint, favors the first class of the pair."""

    # As typed, and case-folded.
    text: str
    word: str
    contribution: float
    # Whether any term of the word contributes to the score, and whether the word is masked.
    is_counted: bool
    is_masked: bool
    tooltip: str


def segment_message(
    explanation: Explanation, class_pair: tuple[int, int], max_characters: int
) -> list[str | HighlightedWord]:
    """Split the message's first `max_characters` into words attributed to `class_pair`, and the text between them."""
    message = explanation.example.message
    by_word = group_terms_by_word(explanation)
    contributions = by_word.compute_contributions(*class_pair)
    if likelihood := explanation.model.text_likelihood:
        # Normalized complement weights are too small to give a visible tint.
        contributions = contributions / likelihood.class_exponents[list(class_pair)].mean()
    contributions = np.clip(contributions, -_MAX_CONTRIBUTION, _MAX_CONTRIBUTION)
    contribution_by_word = {
        entry.feature: contribution
        for entry, contribution in zip(by_word.terms, contributions.tolist(), strict=True)
        if entry.kind == "word"
    }
    occurrence_counts = Counter(span.text for span in by_word.spans)
    ignored_terms = {item.feature: item for item in explanation.ignored if item.kind == "word"}
    segments: list[str | HighlightedWord] = []
    offset = 0
    for word, start, end in by_word.spans:
        if end > max_characters:
            break
        terms = by_word.terms_by_word.get(word, [])
        is_masked = word in explanation.masked_words
        scored_terms = [by_word.text_terms[term] for term in terms if term in by_word.text_terms and not is_masked]
        tooltip_lines = [
            _describe_term(explanation.model, term, class_pair) for term in scored_terms[:_MAX_TOOLTIP_TERMS]
        ]
        if len(scored_terms) > _MAX_TOOLTIP_TERMS:
            tooltip_lines.append(f"and {len(scored_terms) - _MAX_TOOLTIP_TERMS} more terms")
        if terms and not scored_terms:
            ignored = IgnoredFeature("word", word, IgnoreReason.EXCLUDED) if is_masked else ignored_terms[terms[0]]
            tooltip_lines.append(f"{quote_text(word)} is skipped: {describe_ignore_reason(ignored)}.")
        highlighted_word = HighlightedWord(
            text=_format_word(explanation.model, message, Token(word, start, end)),
            word=word,
            contribution=contribution_by_word.get(word, 0.0) / occurrence_counts[word],
            is_counted=bool(scored_terms),
            is_masked=is_masked,
            tooltip="\n".join(tooltip_lines),
        )
        segments += [message[offset:start], highlighted_word]
        offset = end
    segments.append(message[offset:max_characters])
    return segments


def segment_displayed_message(explanation: Explanation, class_pair: tuple[int, int]) -> list[str | HighlightedWord]:
    """Return `segment_message` up to `_MAX_DISPLAYED_CHARACTERS`, followed by the count of any omitted characters."""
    segments = segment_message(explanation, class_pair, _MAX_DISPLAYED_CHARACTERS)
    if (omitted_count := len(explanation.example.message) - _MAX_DISPLAYED_CHARACTERS) > 0:
        segments.append(f" … ({omitted_count:,} more characters, all of them counted)")
    return segments


def _format_word(model: Model, message: str, token: Token) -> str:
    """Return the text of `token` in `message`, with any fractional count rounded."""
    tokenizer = model.tokenizer
    if isinstance(tokenizer, CountTokenizer) and (count := tokenizer.parse_token_count(message, token)) != 1:
        return f"{token.term}{FRACTION_MARKER}{format_number(count, digits=2)}"
    return message[token.start : token.end]


def _describe_term(model: Model, term: FeatureContribution, class_pair: tuple[int, int]) -> str:
    counts = model.required_text_likelihood.term_counts.counts[:, term.feature_index]
    names = [isolate_bidi_text(truncate_name(model.display_names[index])) for index in class_pair]
    counts_text = ", ".join(
        f"{format_quantity(counts[index])} in {name}" for index, name in zip(class_pair, names, strict=True)
    )
    if term.weight is not None:
        counts_text = f"weight {format_number(term.weight, digits=3)} here, {counts_text}"
    log_ratio = term.compute_log_ratio_per_occurrence(*class_pair)
    favored_name = names[1] if log_ratio < 0 else names[0]
    ratio = format_exponential(abs(log_ratio), 2)
    ratio = format_small_ratio(abs(log_ratio)) if ratio == "1" else ratio
    return f"{quote_text(term.feature)}: {counts_text}; {ratio}× toward {favored_name}"
