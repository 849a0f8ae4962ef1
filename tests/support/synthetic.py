"""Seeded synthetic tables, shared by the tests and the benchmarks."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_CONSONANTS = "bdfgklmnprst"
_VOWELS = "aeiou"
# Of a word as it is, capitalized, and followed by ",", "." and "!".
_FORM_PROBABILITIES = [0.8, 0.08, 0.05, 0.05, 0.02]
_DISCRIMINATIVE_FRACTION = 0.25
_DUPLICATE_FRACTION = 0.03


def generate_messages(row_count: int, class_count: int = 2, mean_word_count: int = 15, seed: int = 0) -> pa.Table:
    """Return labeled messages with capitals, punctuation and duplicates. The vocabulary grows with `row_count`."""
    rng = np.random.default_rng(seed)
    labels = np.minimum(rng.integers(0, class_count, row_count), rng.integers(0, class_count, row_count))
    word_counts = rng.poisson(mean_word_count - 1, row_count) + 1
    # A Zipf-Mandelbrot law: the vocabulary grows slightly faster than the square root of `row_count`.
    ranks = (12 * rng.pareto(0.55, word_counts.sum())).clip(0, 1e15).astype(np.int64)
    is_discriminative = (rng.random(len(ranks)) < _DISCRIMINATIVE_FRACTION) & (ranks > 10)
    ranks += is_discriminative * (np.repeat(labels, word_counts) - ranks % class_count)
    distinct_ranks, word_ids = np.unique(ranks, return_inverse=True)
    words = [_build_word(rank) for rank in distinct_ranks.tolist()]
    forms = pa.array([form for word in words for form in (word, word.title(), word + ",", word + ".", word + "!")])
    form_count = len(_FORM_PROBABILITIES)
    tokens = forms.take(word_ids * form_count + rng.choice(form_count, len(word_ids), p=_FORM_PROBABILITIES))
    messages = pc.binary_join(pa.ListArray.from_arrays(np.append(0, word_counts.cumsum()), tokens), " ")
    is_duplicate = rng.random(row_count) < _DUPLICATE_FRACTION
    source_rows = np.where(is_duplicate, rng.integers(0, row_count, row_count), np.arange(row_count))
    class_names = pa.array([f"class_{index}" for index in range(class_count)])
    return pa.table({"label": class_names.take(labels[source_rows]), "text": messages.take(source_rows)})


def _build_word(rank: int) -> str:
    """Encode `rank` as one syllable per digit, so that frequent words are short."""
    quotient, syllable_index = divmod(abs(rank), len(_CONSONANTS) * len(_VOWELS))
    consonant_index, vowel_index = divmod(syllable_index, len(_VOWELS))
    return _CONSONANTS[consonant_index] + _VOWELS[vowel_index] + (_build_word(quotient) if quotient else "n")


def generate_edge_case_numbers(row_count=400, seed=0):
    """Column `humps` is multimodal; the `echo` columns are correlated copies of one weak feature."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, 2, row_count)
    modes = np.where(labels, rng.choice([-1, 1], row_count), rng.choice([-1.4, 0, 0, 1.4], row_count))
    weak_feature = labels + rng.normal(0, 1.5, row_count)
    columns = {"label": np.array(["a", "b"])[labels], "humps": modes + rng.normal(0, 0.02, row_count)}
    columns |= {f"echo{index}": weak_feature + rng.normal(0, 0.01, row_count) for index in range(3)}
    return pa.table(columns | {"colour": rng.choice(["red", "blue"], row_count)})


def build_csv_lines(header, lines):
    return "\n".join([header, *lines]).encode()


def build_message_csv(rows):
    """Return (label, text) `rows` as unquoted CSV bytes."""
    return build_csv_lines("label,text", (f"{label},{text}" for label, text in rows))


def build_noisy_message_csv(row_count=2000, seed=0):
    """Return messages of the classes `a` and `b` whose words are unreliable, and repeated so that they count twice."""
    rng = np.random.default_rng(seed)
    rows = []
    for row, label in enumerate(rng.choice(["a", "b"], row_count)):
        prefixes = rng.choice([label, "a", "b"], 8, p=[0.3, 0.35, 0.35])
        words = [f"{prefix}{number}" for prefix, number in zip(prefixes, rng.integers(30, size=8), strict=True)]
        rows.append((str(label), " ".join([*words * 3, f"n{seed}x{row}"])))
    return build_message_csv(rows)
