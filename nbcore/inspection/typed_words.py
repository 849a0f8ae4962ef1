"""Display names for a vocabulary of stems, character n-grams and character bigrams: the words that people typed."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbcore.inspection.word_contributions import find_batch_words
from nbcore.inspection.word_spans import has_character_bigrams, match_unspaced_terms
from nbcore.model.classifier import Model
from nbcore.text.sklearn_tokenizer import SklearnTokenizer
from nbcore.text.token_offsets import JoinedMessages
from nbcore.text.tokenizer import LINE_SEPARATOR, NGRAM_DELIMITERS, Tokenizer
from nbcore.text.vectorizer import tokenize_messages
from nbcore.text.vocabulary import Vocabulary
from nbcore.training.cache import cached_query
from nbcore.training.rows import sample_rows
from nbcore.training.run import Run, TrainTestData

_MAX_SAMPLED_ROWS = 20_000
_MAX_SEGMENTED_ROWS = 5000
# A span names a bigram only if this many distinct messages have it, which is also enough for an export to show it.
_MIN_SPAN_MESSAGE_COUNT = 5
# The fraction of a bigram's occurrences that must lie in the span that names it.
_MIN_SPAN_FRACTION = 0.4
# What follows the first character of a term that is one character with its combining marks.
_SINGLE_CHARACTER_PATTERN = r"\p{M}*$"


@cached_query(depends_on=lambda model, run: (model,))
def build_whole_word_model(model: Model, run: Run | None) -> Model:
    """Return `model` for ranking and naming its terms, not for scoring.

    Word pairs, character n-grams and single characters of a script without spaces are left out of rankings. If `run`
    has training rows, each stem is renamed to the most frequent word that has it, and a character bigram to its span.
    """
    if model.sklearn_tokenizer:
        return _mark_spaces(model, model.sklearn_tokenizer)
    tokenizer = model.tokenizer
    has_spans = bool(
        model.text_likelihood
        and has_character_bigrams(model)
        and match_unspaced_terms(model.text_likelihood.term_counts.vocabulary.terms).any()
    )
    if not (tokenizer.stem or tokenizer.pairs or tokenizer.ngrams or has_spans):
        return model
    segmenting_model = model
    # Bans refer to the original terms.
    model = model.remove_banned_terms()
    term_counts = model.counts.term_counts
    if term_counts is None:
        return model
    terms = term_counts.vocabulary.terms
    is_hidden = pc.starts_with(terms, NGRAM_DELIMITERS[0]).to_numpy(zero_copy_only=False)
    if tokenizer.pairs:
        is_hidden |= pc.match_substring(terms, " ").to_numpy(zero_copy_only=False)
    if term_counts.private_mask is not None:
        is_hidden |= term_counts.private_mask
    if tokenizer.stem and run and run.has_training_rows:
        words_by_stem = _find_most_frequent_words(run.training, tokenizer)
        word_indices = pc.index_in(terms, pa.array(list(words_by_stem), terms.type))
        terms = pc.coalesce(pa.array(list(words_by_stem.values()), terms.type).take(word_indices), terms)
    if has_spans:
        is_hidden |= match_unspaced_terms(terms, _SINGLE_CHARACTER_PATTERN)
    if has_spans and run and run.has_training_rows:
        names = terms.to_numpy(zero_copy_only=False)
        for span, bigrams in _group_bigrams_by_span(segmenting_model, run.training).items():
            ids = term_counts.vocabulary.ids
            if term_ids := [ids[bigram] for bigram in bigrams if bigram in ids]:
                names[term_ids[0]] = span
                is_hidden[term_ids[1:]] = True
        terms = pa.array(names, terms.type)
    named_counts = replace(term_counts, vocabulary=Vocabulary(terms), private_mask=is_hidden)
    return replace(model, counts=replace(model.counts, term_counts=named_counts))


def _group_bigrams_by_span(model: Model, training: TrainTestData) -> dict[str, list[str]]:
    """Return the character bigrams of each frequent training span, by descending share of their occurrences."""
    messages = training.dataset.features.messages
    if messages is None:
        return {}
    rows = sample_rows(training.train_rows[training.train_rows < len(messages)], _MAX_SEGMENTED_ROWS)
    sample = pc.unique(messages.take(rows))
    sample = sample.filter(pc.invert(pc.string_is_ascii(sample)))
    if not len(sample):
        return {}
    joined = JoinedMessages(sample)
    words = find_batch_words(model, joined)
    bigrams = joined.extract_tokens(joined.text.find_character_bigram_spans(), model.tokenizer.normalize_text)
    word_count = len(words.vocabulary)
    row_word_keys = np.unique(joined.find_rows(words.starts) * word_count + words.ids)
    message_counts = np.bincount(row_word_keys % word_count, minlength=word_count)
    word_indices = np.searchsorted(words.starts, bigrams.starts, side="right") - 1
    is_inside = bigrams.ends <= words.ends[word_indices]
    keys = bigrams.ids.astype(np.int64) * word_count + words.ids[word_indices]
    keys, counts = np.unique(keys[is_inside], return_counts=True)
    bigram_ids, word_ids = np.divmod(keys, word_count)
    fractions = counts / np.bincount(bigrams.ids)[bigram_ids]
    indices = np.flatnonzero((fractions >= _MIN_SPAN_FRACTION) & (message_counts[word_ids] >= _MIN_SPAN_MESSAGE_COUNT))
    span_by_bigram: dict[str, str] = {}
    for index in indices[np.argsort(-fractions[indices], kind="stable")].tolist():
        span_by_bigram.setdefault(bigrams.vocabulary[bigram_ids[index]], words.vocabulary[word_ids[index]])
    bigrams_by_span: dict[str, list[str]] = {}
    for bigram, span in span_by_bigram.items():
        bigrams_by_span.setdefault(span, []).append(bigram)
    return bigrams_by_span


def _mark_spaces(model: Model, tokenizer: SklearnTokenizer) -> Model:
    """An imported analyzer of characters has no other terms to rank, so its n-grams are kept."""
    if tokenizer.options.analyzer == "word":
        return model
    model = model.remove_banned_terms()
    term_counts = model.required_text_likelihood.term_counts
    vocabulary = Vocabulary(tokenizer.mark_spaces(term_counts.vocabulary.terms))
    return replace(model, counts=replace(model.counts, term_counts=replace(term_counts, vocabulary=vocabulary)))


def _find_most_frequent_words(training: TrainTestData, tokenizer: Tokenizer) -> dict[str, str]:
    """Return the most frequent word of each stem in a sample of the training messages."""
    messages = training.dataset.features.messages
    if messages is None:
        return {}
    rows = sample_rows(training.train_rows[training.train_rows < len(messages)], _MAX_SAMPLED_ROWS)
    word_lists = tokenize_messages(messages.take(rows), Tokenizer(tokenizer.name))
    vocabulary = word_lists.vocabulary
    word_counts = np.bincount(word_lists.rows.ids, minlength=len(vocabulary))
    words = vocabulary.terms.take(vocabulary.rank_ids(np.arange(len(vocabulary)), word_counts)).to_pylist()
    if not words:
        return {}
    stems = Tokenizer(tokenizer.name, stem=tokenizer.stem).normalize_words(LINE_SEPARATOR.join(words))
    # The most frequent word is inserted last.
    return dict(reversed(list(zip(stems.split(LINE_SEPARATOR), words, strict=True))))
