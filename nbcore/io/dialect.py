"""Dialect detection and row-by-row parsing of delimited text."""

import csv
import io
import re
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from nbcore.errors import InputError
from nbcore.formatting.strings import quote_text
from nbcore.settings import Settings

if TYPE_CHECKING:
    from clevercsv.dialect import SimpleDialect

CANDIDATE_SEPARATORS = (",", ";", "\t", "|")
# The separator of a single-column file: a control character that does not occur in text.
NO_SEPARATOR = "\x1f"
_SEPARATOR_ALIASES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_R_HEADER_PATTERN = re.compile(r'"[^"\r\n]*"(?: "[^"\r\n]*")+ *[\r\n]')
_MAX_SAMPLE_CHARACTERS = 30_000
_MAX_SAMPLE_LINES = 200
_INITIAL_SPACE_LINES = 5
# CleverCSV changes a global field size limit during detection.
_DETECTOR_LOCK = threading.Lock()

csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Dialect:
    """The separator and quoting rules of a delimited file."""

    separator: str
    quote_char: str = '"'
    escape_char: str = ""
    # Whether CleverCSV found quoted cells at the start of the file.
    has_quoted_sample: bool = False
    # Whether spaces follow each separator, so that a quoted cell may start after them.
    skip_initial_space: bool = False
    # Whether the file has unpaired quotes, two of which may enclose unrelated rows.
    has_unpaired_quotes: bool = False


def detect_dialect(head: str, settings: Settings) -> Dialect:
    """Return CleverCSV's dialect for `head`, the start of a file. Raise InputError if it finds none.

    `settings.separator`, a `sep=` line or R's header fixes the separator, so that only the quote character is detected.
    """
    import clevercsv

    lines = list(islice(split_lines(head[:_MAX_SAMPLE_CHARACTERS]), _MAX_SAMPLE_LINES))
    # CleverCSV raises an error on NUL.
    sample = "".join(lines).replace("\0", "")
    separator = _get_explicit_separator(head, settings)
    # All prose contains spaces, so a space is a candidate only if no other separator occurs.
    candidates = separator or [candidate for candidate in CANDIDATE_SEPARATORS if candidate in sample] or " "
    with _DETECTOR_LOCK:
        detected = clevercsv.Detector().detect(sample, delimiters=candidates)
        detected = detected or _detect_unescaped_dialect(sample, list(candidates))
    if detected is None and separator is None:
        raise InputError(
            "The file's separator could not be detected; set separator, for example to , or ; or tab. "
            "If each line is one message, add the header “text”."
        )
    separator = separator or (detected and detected.delimiter) or NO_SEPARATOR
    quote_char = detected.quotechar if detected else ""
    # CleverCSV's dialects do not cover a space between the separator and a quoted cell.
    has_initial_space = f'{separator} "' in head and all(
        f"{separator} " in line for line in lines[:_INITIAL_SPACE_LINES] if line.strip()
    )
    return Dialect(
        separator,
        # A sample without quoted cells leaves the standard quote character in force for the rest of the file.
        quote_char="'" if quote_char == "'" else '"',
        has_quoted_sample=quote_char in ("'", '"'),
        skip_initial_space=has_initial_space or separator == " ",
    )


def _detect_unescaped_dialect(sample: str, separators: list[str]) -> SimpleDialect | None:
    """Return the most consistent dialect without an escape character, or None if there is a tie.

    CleverCSV takes any punctuation before a separator for a possible escape character, such as `…` and `，` in prose,
    and cannot break a tie between several.
    """
    from clevercsv.break_ties import tie_breaker
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.potential_dialects import get_dialects

    dialects = [dialect for dialect in get_dialects(sample, delimiters=separators) if not dialect.escapechar]
    detector = ConsistencyDetector()
    best_dialects = detector.get_best_dialects(detector.compute_consistency_scores(sample, dialects))
    return best_dialects[0] if len(best_dialects) == 1 else tie_breaker(sample, best_dialects)


def has_r_header(head: str) -> bool:
    """Return whether `head` starts with the space-separated header of R's `write.table`."""
    return bool(_R_HEADER_PATTERN.match(head))


def _get_explicit_separator(head: str, settings: Settings) -> str | None:
    if not settings.separator and has_r_header(head):
        return " "
    declaration = re.match(r'"?sep=(.)"?[\r\n]', head)
    configured = settings.separator or (declaration[1] if declaration else "")
    separator = _SEPARATOR_ALIASES.get(configured.lower(), configured)
    if len(separator.encode()) > 1 or separator in tuple('"\r\n\0'):
        raise InputError(
            f"The separator cannot be {quote_text(separator)}; set separator to one ASCII character, such as , or ; "
            "or tab."
        )
    return separator or None


def split_lines(text: str) -> io.StringIO:
    """Iterate over the lines of `text`, keeping their terminators."""
    return io.StringIO(text, newline="")


def parse_delimited_rows(
    lines: Iterable[str], dialect: Dialect, line_number: int = 1
) -> Iterator[tuple[int, list[str]]]:
    """Yield the first line number and the cells of each row in `lines`. Unpaired quotes are kept as literal text."""
    source = iter(lines)
    if dialect.separator == " ":
        source = (text.strip(" \r\n") + "\n" for text in source)
    retry_lines: deque[str] = deque()
    consumed_lines: list[str] = []

    def iter_lines() -> Iterator[str]:
        while (text := retry_lines.popleft() if retry_lines else next(source, None)) is not None:
            consumed_lines.append(text)
            yield text

    while True:
        reader = csv.reader(
            iter_lines(),
            delimiter=dialect.separator,
            quotechar=dialect.quote_char or None,
            quoting=csv.QUOTE_MINIMAL if dialect.quote_char else csv.QUOTE_NONE,
            escapechar=dialect.escape_char or None,
            skipinitialspace=dialect.skip_initial_space,
            strict=True,
        )
        try:
            for row in reader:
                may_be_spurious = dialect.has_unpaired_quotes and len(consumed_lines) > 1
                if may_be_spurious and _are_complete_rows(consumed_lines, len(row), dialect.separator):
                    raise csv.Error
                yield line_number, row
                line_number += len(consumed_lines)
                consumed_lines.clear()
            return
        except csv.Error:
            yield line_number, _split_leniently(consumed_lines[0].rstrip("\r\n"), dialect)
            line_number += 1
            retry_lines.extendleft(reversed(consumed_lines[1:]))
            consumed_lines.clear()


def _are_complete_rows(lines: list[str], column_count: int, separator: str) -> bool:
    return column_count > 1 and all(text.count(separator) == column_count - 1 for text in lines if text.strip())


def _split_leniently(line: str, dialect: Dialect) -> list[str]:
    """Split `line` into cells, unquoting only those that are correctly quoted."""
    separator = re.escape(dialect.separator)
    quote_char = dialect.quote_char
    quoted_cell_pattern = rf"{quote_char}((?:[^{quote_char}]|{quote_char * 2})*+){quote_char}"
    cell_pattern = rf"{separator}(?: *{quoted_cell_pattern} *(?={separator}|$)|([^{separator}]*))"
    return [
        quoted.replace(quote_char * 2, quote_char) or unquoted
        for quoted, unquoted in re.findall(cell_pattern, dialect.separator + line)
    ]
