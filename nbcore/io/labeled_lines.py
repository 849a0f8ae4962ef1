"""Reader for one message per line with an unquoted label: `label text` or `text@label`."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched, islice

import pyarrow as pa

from nbcore.data.column_names import (
    COMMON_CLASS_NAMES,
    COMMON_COLUMN_NAMES,
    TEXT_NAMES,
    deduplicate_column_names,
    is_name_in,
)
from nbcore.data.conversion import build_string_array
from nbcore.data.diagnostics.reading import LineLabelsRead
from nbcore.data.labels import normalize_label
from nbcore.data.number_parsing import is_number_like
from nbcore.data.table import RawTable
from nbcore.errors import LineError
from nbcore.io.decoding import TextSource, list_head_lines
from nbcore.io.dialect import CANDIDATE_SEPARATORS, Dialect, parse_delimited_rows, split_lines
from nbcore.io.header_detection import is_prose
from nbcore.settings import Settings

_TRAILING_LABEL_PATTERN = re.compile(r"(?P<text>.*\S)(?:@| @ )(?P<label>[^\s@.,;|][^\t@.,;|]{0,59})")
_LEADING_LABEL_PATTERN = re.compile(r"""(?P<label>[^\s,;|"']+)(?:[^\S\t]++(?P<text>(?![,;|]).*))?""")
_CODE_PATTERN = re.compile(r"[\d:_]")
_BOOLEAN_LABELS = frozenset(("yes", "no", "true", "false"))
# A file may be sorted by class, so the sample spans all of the head.
_MAX_SAMPLE_LINES = 2_000
_MIN_SAMPLE_LINES = 6
_MIN_MATCHING_LINE_FRACTION = 0.9
_MAX_SINGLETON_FRACTION = 0.15
_MAX_STOP_WORD_FRACTION = 0.3
_ROWS_PER_CHUNK = 20_000


@dataclass(frozen=True)
class LineLayout:
    """Where the label is in each line, and the column names if the first line holds them."""

    is_label_first: bool
    header: tuple[str, str] | None = None

    def split_line(self, line: str) -> tuple[str, str] | None:
        """Return the label and the text of `line`, or None if it has no label."""
        match = (_LEADING_LABEL_PATTERN if self.is_label_first else _TRAILING_LABEL_PATTERN).fullmatch(line)
        return (match["label"], match["text"] or "") if match else None


def detect_line_layout(head: str, settings: Settings) -> LineLayout | None:
    """Return the layout of `head`, the start of a file, or None if it is a table or a list of unlabeled messages."""
    first_lines = list_head_lines(head)[:1]
    for layout in (LineLayout(is_label_first=False), LineLayout(is_label_first=True)):
        first_row = layout.split_line(first_lines[0]) if first_lines else None
        if not first_row or not first_row[1]:
            continue
        lines = [stripped for line in split_lines(head) if (stripped := line.strip())]
        lines = lines[:: len(lines) // _MAX_SAMPLE_LINES + 1]
        has_column_names = is_name_in(first_row[0], COMMON_COLUMN_NAMES) and first_row[1].casefold() in TEXT_NAMES
        has_header = has_column_names if settings.header is None else settings.header
        body = lines[int(has_header) :]
        rows = [row for row in map(layout.split_line, body) if row]
        if len(rows) < _MIN_MATCHING_LINE_FRACTION * len(body) or not rows:
            continue
        if _are_labels([label for label, _ in rows], layout, settings) and not _is_table(body, layout):
            return replace(layout, header=first_row if has_header else None)
    return None


def _are_labels(candidates: Sequence[str], layout: LineLayout, settings: Settings) -> bool:
    """Return whether `candidates`, one for each line, are class names and not part of the messages."""
    counts = Counter(map(normalize_label, candidates))
    # When a file is scored, `class_names` lists every class of the model.
    if settings.class_names:
        known_labels = {normalize_label(name) for name in (*settings.class_names, *settings.class_map)}
        if known_labels.isdisjoint(counts):
            return False
        if known_labels.issuperset(counts):
            return True
    singleton_count = sum(count == 1 for count in counts.values())
    if len(candidates) < _MIN_SAMPLE_LINES or singleton_count > _MAX_SINGLETON_FRACTION * len(candidates):
        return False
    if not layout.is_label_first:
        return True
    import stopwordsiso

    # Sentences also start with few distinct words, but those are function words such as "what" and "please".
    stop_words = stopwordsiso.stopwords(stopwordsiso.langs()) - COMMON_CLASS_NAMES - _BOOLEAN_LABELS
    words = [word for word in candidates if not _CODE_PATTERN.search(word) and not (word.isupper() and word != "I")]
    return sum(word.casefold() in stop_words for word in words) <= _MAX_STOP_WORD_FRACTION * len(candidates)


def _is_table(lines: Sequence[str], layout: LineLayout) -> bool:
    """Return whether a separator splits nearly all `lines` into the same number of cells."""
    for separator in CANDIDATE_SEPARATORS:
        # Before `@label`, a separator followed by a space is the sentence's punctuation.
        unpunctuated_lines = lines if layout.is_label_first else [line.replace(f"{separator} ", " ") for line in lines]
        cell_counts = Counter(map(len, csv.reader(unpunctuated_lines, delimiter=separator)))
        [(cell_count, row_count)] = cell_counts.most_common(1)
        if cell_count > 1 and row_count >= _MIN_MATCHING_LINE_FRACTION * cell_counts.total():
            return True
    if not layout.is_label_first:
        return False
    rows = [row for _, row in parse_delimited_rows(lines, Dialect(" ", skip_initial_space=True))]
    cells = [cell for row in rows for cell in row[1:]]
    return not is_prose(rows) or 2 * sum(map(is_number_like, cells)) >= len(cells)


def read_labeled_lines(text: TextSource, layout: LineLayout) -> Iterator[RawTable]:
    """Yield chunks of `text` with a label column and a text column. Raise LineError for a line without a label."""
    columns = deduplicate_column_names(layout.header or ("label", "text"))
    expected = "start with a label and a space" if layout.is_label_first else "end with @ and a label"
    for numbered_lines in batched(
        islice(text.iter_lines(), int(bool(layout.header)), None), _ROWS_PER_CHUNK, strict=False
    ):
        rows = []
        for line_number, line in numbered_lines:
            if not (row := layout.split_line(line)):
                raise LineError(line_number, f"does not {expected}, as the other lines do; correct it or remove it.")
            rows.append(row)
        yield RawTable(
            pa.table([build_string_array(cells) for cells in zip(*rows, strict=True)], columns),
            format="labelled lines",
            encoding=text.encoding,
            has_header=bool(layout.header),
            notes=(LineLabelsRead(layout.is_label_first),),
            declared_label=columns[0],
        )
