"""Printing of command results as JSON or plain text."""

import json
import re
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from nbcore.data.feature_kinds import COUNT_BLOCK_NAME, get_count_columns
from nbcore.formatting.strings import format_count, format_list
from nbcore.model.classifier import Model

MAX_LISTED_COLUMNS = 12
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def print_result(arguments: Namespace, result: dict[str, Any], summary_lines: Iterable[str]) -> None:
    """Print `result` if `--json` was given, or else `summary_lines` with terminal control characters replaced."""
    if arguments.json:
        print(json.dumps(result, indent=2, allow_nan=False))
    else:
        print(_CONTROL_CHARACTERS.sub(" ", "\n".join(summary_lines)))


def format_aligned_table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return one line for each of `rows`, with the first column left-aligned and the others right-aligned."""
    first_width, *other_widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  ".join([first_cell.ljust(first_width), *map(str.rjust, other_cells, other_widths, strict=True)]).rstrip()
        for first_cell, *other_cells in rows
    ]


def get_vocabulary_size(model: Model) -> int:
    """Return the number of text terms that `model` uses, or 0 if it has no text column."""
    return model.text_likelihood.vocabulary_size if model.text_likelihood else 0


def format_feature_lines(model: Model) -> Iterator[str]:
    """Yield the summary lines for the columns and the vocabulary of `model`."""
    block_text = f"{format_count(len(get_count_columns(model.kinds)), 'column')} (count)"
    columns = [
        block_text if column == COUNT_BLOCK_NAME else f"{column} ({kind})" for column, kind in model.kinds.items()
    ]
    yield f"Features    {format_list(columns, MAX_LISTED_COLUMNS)}"
    if model.text_likelihood:
        yield f"Vocabulary  {get_vocabulary_size(model):,}"
