"""Tokenization rules, and agreement between single-message and batch tokenization."""

import re
import unicodedata

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nbcore import InputError
from nbcore.text import vectorizer
from nbcore.text.tokenizer import Tokenizer


def extract_terms(text, **options):
    return [token.term for token in Tokenizer(**options).tokenize_message(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("पानी ठंडा है", ["पानी", "ठंडा", "है"]),
        ("我喜欢猫", ["我", "喜", "欢", "猫", "我喜", "喜欢", "欢猫"]),
        ("ok好，吃", ["ok", "好", "吃"]),
        ("ที่นี่", ["ที่", "นี่", "ที่นี่"]),
        ("👍", ["👍"]),
        ("nice👍🏽👨‍👩‍👧 ❤️❤", ["nice", "👍🏽", "👨‍👩‍👧", "❤", "❤"]),
        ("🇫🇷🇩🇪🇮", ["🇫🇷", "🇩🇪", "🇮"]),
        ("İzmir", ["izmir"]),
        ("won't won’t 'quoted'", ["won't", "won't", "quoted"]),
        ("résumé " + unicodedata.normalize("NFD", "RÉSUMÉ"), ["résumé", "résumé"]),
        ("ＦＲＥＥ Straße 𝐰𝐢𝐧", ["free", "strasse", "win"]),
        ("I paid £1,000.50, a lot.", ["i", "paid", "£", "1,000.50", "a", "lot"]),
        ("مرحبًا بك", ["مرحبًا", "بك"]),
        ("null\u00a0nan", ["null", "nan"]),
    ],
)
def test_tokenizer_segments_and_normalizes_words(text, expected):
    assert extract_terms(text) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"pairs": True}, ["the", "wins", "5", "the wins", "wins 5"]),
        ({"ngrams": (5,)}, ["the", "wins", "5", "‹_the_›", "‹_wins›", "‹wins_›"]),
        ({"stem": "english"}, ["the", "win", "5"]),
        ({"stop_words": "en"}, ["wins", "5"]),
        ({"stop_words": "en", "stem": "english", "fold": True, "pairs": True}, ["win", "[number]", "win [number]"]),
    ],
)
def test_tokenizer_applies_options(options, expected):
    assert extract_terms("The wins: 5", **options) == expected


def test_tokenizer_folds_links():
    assert extract_terms("see https://example.org/a?b=1 now", fold=True) == ["see", "[link]", "now"]


def test_tokenizer_removes_non_english_stop_words():
    assert extract_terms("der Hund", stop_words="de") == ["hund"]


@pytest.mark.parametrize(("option", "language"), [("stem", "klingon"), ("stop_words", "xx")])
def test_tokenizer_rejects_unsupported_language(option, language):
    with pytest.raises(InputError, match=f"{option} cannot be '{language}'"):
        extract_terms("word", **{option: language})


EDGE_CASE_FRAGMENTS = [*"ab Σİ'’1.,_\n\t\r\x00\x1c\x85\u00a0\u200d\u0301\ufe0f我喜ที่👍$", "the", "www.", "wins"]
TEXT_STRATEGY = st.one_of(st.text(max_size=30), st.lists(st.sampled_from(EDGE_CASE_FRAGMENTS)).map("".join))
TOKENIZER_STRATEGY = st.builds(
    Tokenizer,
    name=st.sampled_from(["words", "classic"]),
    pairs=st.booleans(),
    ngrams=st.sampled_from([(), (3,), (2, 4)]),
    stem=st.sampled_from([None, "english"]),
    stop_words=st.sampled_from([None, "en"]),
    fold=st.booleans(),
)


@given(TEXT_STRATEGY)
def test_classic_tokenizer_matches_regex_reference(text):
    assert extract_terms(text, name="classic") == re.sub(r"[^\w\s]", "", text).lower().split()


@settings(max_examples=300)
@given(st.lists(TEXT_STRATEGY, max_size=6), TOKENIZER_STRATEGY, st.sampled_from([20, 10**6]))
def test_tokenize_messages_matches_single_message_tokenization(messages, tokenizer, block_bytes):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(vectorizer, "_BLOCK_BYTES", block_bytes)
        column = pa.chunked_array([messages[:2], messages[2:]], pa.string())
        term_lists = vectorizer.tokenize_messages(column, tokenizer)
    assert len(term_lists.rows) == len(messages)
    assert len(term_lists.vocabulary.ids) == len(term_lists.vocabulary)
    for row, message in enumerate(messages):
        tokens = tokenizer.tokenize_message(message)
        term_ids = term_lists.rows.take_rows(slice(row, row + 1)).ids
        assert [term_lists.vocabulary[term_id] for term_id in term_ids] == [token.term for token in tokens]
        assert all(0 <= token.start < token.end <= len(message) for token in tokens)
