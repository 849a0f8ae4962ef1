"""Reader for the fastText format: lines of text in which each token that starts with `__label__` is a label."""

import re
from collections.abc import Iterator

import pyarrow as pa

from nbcore.data.conversion import build_string_array
from nbcore.data.label_sets import join_label_set
from nbcore.data.table import RawTable
from nbcore.io.decoding import TextSource, list_head_lines
from nbcore.io.row_blocks import count_min_rows, iter_line_blocks
from nbcore.limits import check_row_count

_LABEL_PATTERN = re.compile(r"(?<!\S)__label__(\S+)[ \t]*")
# A label that is followed by a comma or a semicolon is a cell of a table.
_FIRST_LINE_LABEL_PATTERN = re.compile(r"(?<!\S)__label__[^\s,;]+(?!\S)")
_VERSION_1_START_PATTERN = re.compile(r"\s*__label__[^\s,;]+ ")
_VERSION_1_LINE_PATTERN = re.compile(r"\s*((?:__label__\S+[ \t]*)*)([^\r\n]*)")


def is_fasttext(head: str, reader_version: int) -> bool:
    """Return whether the first line of `head` has a label and is not a row of a wider TSV file."""
    if _VERSION_1_START_PATTERN.match(head):
        return True
    first_line = "".join(list_head_lines(head)[:1])
    return reader_version > 1 and first_line.count("\t") <= 1 and bool(_FIRST_LINE_LABEL_PATTERN.search(first_line))


def read_fasttext(text: TextSource, reader_version: int) -> Iterator[RawTable]:
    """Yield chunks of `text` with the columns `label` and `text`. Several labels form one label set."""
    if text.may_exceed_row_limit(b"\n\r"):
        check_row_count(sum(count_min_rows(block.data) for block in iter_line_blocks(text.iter_chunks())))
    for _, block in text.iter_blocks():
        if reader_version == 1:
            rows = [row for row in _VERSION_1_LINE_PATTERN.findall(block) if any(row)]
            labels = [" ".join(sorted(prefix.replace("__label__", "").split())) for prefix, _ in rows]
            messages = [message.strip() for _, message in rows]
        else:
            # Text and labels alternate in the parts of a line.
            line_parts = [_LABEL_PATTERN.split(line) for line in re.findall(r"\S[^\r\n]*", block)]
            labels = [join_label_set(parts[1::2]) for parts in line_parts]
            messages = ["".join(parts[::2]).strip() for parts in line_parts]
        cells = pa.table({"label": build_string_array(labels), "text": build_string_array(messages)})
        yield RawTable(cells, format="fastText", encoding=text.encoding, declared_label="label")
