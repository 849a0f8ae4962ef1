"""Phrases that enough distinct training rows share for an export to quote them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from nbcore.export.disclosure import MIN_PUBLIC_ROW_COUNT

_MIN_WORD_COUNT = 3
_MAX_WORD_COUNT = 10
# Words beyond this count do not raise a phrase's rank.
_PREFERRED_WORD_COUNT = 7
# In words: the rank that a phrase gains if it always starts, or always ends, its clause.
_CLAUSE_START_BONUS = 3
_CLAUSE_END_BONUS = 5
_MIN_UNSPACED_LENGTH = 4
# Mentions, hashtags, links, character entities and punctuation other than an apostrophe or a hyphen.
_CLAUSE_BOUNDARY_PATTERN = re.compile(
    r"[@#&]\w+|(?:https?://|www\.)\S+|[.,:](?!\d)|[;!?()\[\]{}<>\"“”|*…—\n，。！？、；：،؟]|\s[-–]+\s"
)

type _Phrase = tuple[str, ...]


def find_common_phrases(messages: Sequence[str], max_count: int) -> list[str]:
    """Return up to `max_count` phrases without digits that each occur in MIN_PUBLIC_ROW_COUNT or more `messages`.

    Long phrases that are usually a whole clause come first. Case is ignored; the most frequent spelling is kept.
    """
    clauses = [
        (row, words, tuple(word.lower() for word in words))
        for row, message in enumerate(messages)
        for clause in _CLAUSE_BOUNDARY_PATTERN.split(message)
        if (words := clause.split())
    ]
    ranked_phrases = []
    for word_count, occurrences in _iter_frequent_occurrences([(row, words) for row, _, words in clauses]):
        spellings = Counter(" ".join(clauses[index][1][start : start + word_count]) for index, start in occurrences)
        [(text, _)] = spellings.most_common(1)
        is_unspaced_text = word_count == 1 and len(text) >= _MIN_UNSPACED_LENGTH and not re.search("[a-zA-Z]", text)
        if (word_count >= _MIN_WORD_COUNT or is_unspaced_text) and not re.search(r"\d", text):
            bonus = sum(
                _CLAUSE_START_BONUS * (start == 0) + _CLAUSE_END_BONUS * (start + word_count == len(clauses[index][1]))
                for index, start in occurrences
            )
            rank = min(word_count, _PREFERRED_WORD_COUNT) + bonus / len(occurrences)
            ranked_phrases.append((-rank, -len(occurrences), text))
    return [text for *_, text in sorted(ranked_phrases)[:max_count]]


def _iter_frequent_occurrences(clauses: Sequence[tuple[int, _Phrase]]) -> Iterator[tuple[int, list[tuple[int, int]]]]:
    """For each frequent phrase in the (row, words) `clauses`, yield its word count and its (clause, start) indices."""
    candidates = [(index, start) for index, (_, words) in enumerate(clauses) for start in range(len(words))]
    for word_count in range(1, _MAX_WORD_COUNT + 1):
        occurrences_by_phrase: defaultdict[_Phrase, list[tuple[int, int]]] = defaultdict(list)
        for index, start in candidates:
            if len(phrase := clauses[index][1][start : start + word_count]) == word_count:
                occurrences_by_phrase[phrase].append((index, start))
        # A phrase can be frequent only if its prefix is.
        candidates = []
        for occurrences in occurrences_by_phrase.values():
            if len({clauses[index][0] for index, _ in occurrences}) >= MIN_PUBLIC_ROW_COUNT:
                candidates += occurrences
                yield word_count, occurrences
