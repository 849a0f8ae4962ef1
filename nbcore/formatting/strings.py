"""Format counts, lists and quoted user text."""

import unicodedata
from collections.abc import Mapping, Sequence

MAX_NAME_LENGTH = 64
# `quote_text` processes only this many characters, because a cell can be very long.
_MAX_SCANNED_LENGTH = 200


def format_count(count: int, noun: str, plural_noun: str = "") -> str:
    """Format `count` with `noun`, or with `plural_noun` (by default `noun` + s) unless it is 1."""
    return f"{count:,} {noun if count == 1 else plural_noun or noun + 's'}"


def isolate_bidi_text(text: str) -> str:
    """Wrap right-to-left `text` in Unicode isolates, so that it does not reorder the surrounding sentence."""
    is_right_to_left = any(unicodedata.bidirectional(character) in ("R", "AL") for character in text)
    return f"\u2068{text}\u2069" if is_right_to_left else text


def truncate_text(text: str, max_length: int = 40) -> str:
    """Shorten `text` to at most `max_length` characters, including the ellipsis."""
    return text if len(text) <= max_length else text[: max_length - 1] + "…"


def truncate_name(name: str, max_length: int = MAX_NAME_LENGTH) -> str:
    """Shorten `name` to `max_length` by cutting its middle, because related names often differ only at one end.

    >>> truncate_name("declined_card_payment", 16)
    'declined…payment'
    """
    if len(name) <= max_length:
        return name
    tail_length = (max_length - 1) // 2
    return f"{name[: max_length - 1 - tail_length]}…{name[len(name) - tail_length :]}"


def quote_text(text: str) -> str:
    """Quote user `text` on one truncated line. Its curly quotes become straight, so that ours delimit it."""
    line = " ".join(truncate_name(text, _MAX_SCANNED_LENGTH).translate(str.maketrans("“”", '""')).split())
    return f"“{isolate_bidi_text(truncate_name(line))}”"


def format_list(items: Sequence[str], max_count: int = 5, conjunction: str = "and") -> str:
    """Format `items` as `a, b and c`. Those beyond `max_count` are replaced by their count."""
    if len(items) > max_count:
        items = [*items[:max_count], f"{len(items) - max_count:,} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def format_quoted_list(texts: Sequence[str], max_count: int = 8, conjunction: str = "and") -> str:
    """Like `format_list`, with each of `texts` quoted."""
    return format_list([quote_text(text) for text in texts], max_count, conjunction)


def get_row_noun(kinds: Mapping[str, str]) -> str:
    """Return "message" if all the column `kinds` are text, and otherwise "row"."""
    return "message" if set(kinds.values()) == {"text"} else "row"
