"""Tokenization of messages for a model whose vocabulary is the column names of a document-term matrix.

>>> [token.term for token in CountTokenizer(columns=("Free", "new york")).tokenize_message("free in New York!")]
['Free', 'in', 'new york']
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from nbcore.data.count_block import FRACTION_MARKER, CountBlock, choose_term_separator
from nbcore.text.ragged_array import RaggedArray
from nbcore.text.segmentation import SegmentedText
from nbcore.text.term_lists import TermLists
from nbcore.text.tokenizer import Token, Tokenizer
from nbcore.text.vectorizer import tokenize_messages
from nbcore.text.vocabulary import Vocabulary

_WORD_TOKENIZER = Tokenizer()
_FRACTION_PATTERN = re.compile(rf"(?s)(.*){FRACTION_MARKER}([0-9]{{1,9}}(?:\.[0-9]+)?(?:e-[0-9]+)?)")


@dataclass(frozen=True)
class CountTokenizer(Tokenizer):
    """Finds the names of `columns` in a message: verbatim, or else by their words, the longest name first.

    If `accepts_fractions`, a verbatim name may be followed by its count, as in `free×0.25`.
    """

    columns: tuple[str, ...] = ()
    accepts_fractions: bool = False

    def tokenize_message(self, message: str) -> list[Token]:
        """Return the column names in `message`, and its other words, in order."""
        tokens = []
        start = 0
        for chunk in message.split(self.separator):
            name = self._split_count(chunk)[0]
            if name in self._vocabulary.ids:
                tokens.append(Token(name, start, start + len(chunk)))
            else:
                tokens += [Token(term, start + left, start + right) for term, left, right in self._match_words(chunk)]
            start += len(chunk) + len(self.separator)
        return tokens

    def parse_token_count(self, message: str, token: Token) -> float:
        """Return the count that follows `token` in `message`, or else 1."""
        return self._split_count(message[token.start : token.end])[1]

    def _split_count(self, chunk: str) -> tuple[str, float]:
        ids = self._vocabulary.ids
        match = self.accepts_fractions and chunk not in ids and _FRACTION_PATTERN.fullmatch(chunk)
        return (match[1], float(match[2])) if match and match[1] in ids and float(match[2]) else (chunk, 1)

    def extract_words(self, text: SegmentedText) -> list[Token]:
        """Return the tokens of `text`, in which a column name is one word."""
        return self.tokenize_message(text.text)

    def encode_messages(self, messages: pa.ChunkedArray) -> TermLists:
        """Return the column names in each of `messages`. Other words are dropped, because the vocabulary is fixed."""
        ids = self._vocabulary.ids
        texts = messages.to_pylist()
        rows = [[token for token in self.tokenize_message(text) if token.term in ids] for text in texts]
        lengths = np.array([len(row) for row in rows], np.int32)
        flat_ids = np.array([ids[token.term] for row in rows for token in row], np.int32)
        counts = None
        if self.accepts_fractions:
            pairs = zip(texts, rows, strict=True)
            counts = np.array([self.parse_token_count(text, token) for text, row in pairs for token in row], float)
        return TermLists(self._vocabulary, RaggedArray.from_lengths(lengths, flat_ids), counts)

    def _match_words(self, chunk: str) -> Iterator[Token]:
        words = _WORD_TOKENIZER.extract_words(SegmentedText(chunk))
        index = 0
        while index < len(words):
            for end in range(min(index + self._max_name_length, len(words)), index, -1):
                if name := self.name_by_words.get(tuple(word.term for word in words[index:end])):
                    yield Token(name, words[index].start, words[end - 1].end)
                    index = end
                    break
            else:
                yield words[index]
                index += 1

    @cached_property
    def separator(self) -> str:
        return choose_term_separator(self.columns)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(pa.array(self.columns, pa.string()))

    @cached_property
    def name_by_words(self) -> dict[tuple[str, ...], str]:
        term_lists = tokenize_messages(pa.chunked_array([self._vocabulary.terms]), _WORD_TOKENIZER)
        terms = term_lists.vocabulary.terms.take(term_lists.rows.ids)
        names: dict[tuple[str, ...], str] = {}
        for name, words in zip(
            self.columns, pa.ListArray.from_arrays(term_lists.rows.offsets, terms).to_pylist(), strict=True
        ):
            # Of names with the same words, such as `Free` and `free`, the one in normal form takes precedence.
            if tuple(words) not in names or name == " ".join(words):
                names[tuple(words)] = name
        return names

    @cached_property
    def _max_name_length(self) -> int:
        return max(map(len, self.name_by_words), default=0)


def encode_count_block(block: CountBlock) -> TermLists:
    """Return the rows of `block` as term lists, with its columns as the vocabulary."""
    vocabulary, matrix = Vocabulary(pa.array(block.columns, pa.string())), block.matrix
    return TermLists(vocabulary, RaggedArray.from_lengths(np.diff(matrix.indptr), matrix.indices), matrix.data)
