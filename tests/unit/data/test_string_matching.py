import pyarrow as pa
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from nbcore.data import string_matching
from nbcore.data.string_matching import find_first_occurrences

# These differ only in bytes that the fingerprint skips.
COLLIDING_STRINGS = [f"{'a' * 10}{letter}{'a' * 40}" for letter in "xyz"]
STRINGS = st.none() | st.text("aé\0", max_size=10) | st.sampled_from(COLLIDING_STRINGS)


@given(st.lists(st.lists(STRINGS, max_size=15), max_size=4), st.sampled_from([3, 100]))
@example([COLLIDING_STRINGS, COLLIDING_STRINGS[::-1]], 2)
def test_find_first_occurrences_equals_list_index(chunks, block_rows):
    strings = [string or "" for chunk in chunks for string in chunk]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(string_matching, "_BLOCK_ROWS", block_rows)
        first_indices = find_first_occurrences(pa.chunked_array(chunks, pa.string()))
    assert first_indices.tolist() == [strings.index(string) for string in strings]


def test_find_first_occurrences_matches_across_blocks():
    strings = pa.chunked_array([[f"word{index % 70_001}" for index in range(150_000)]])
    assert find_first_occurrences(strings).tolist() == [index % 70_001 for index in range(150_000)]
