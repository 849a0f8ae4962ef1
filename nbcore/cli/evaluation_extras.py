"""What `--slice-by` and `--baselines` add to the result of `evaluate`."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from nbcore.cli.output import format_aligned_table
from nbcore.diagnostics.slices import ColumnSlices, WeakSlices, find_weak_slices, measure_slices
from nbcore.formatting.numbers import format_percent
from nbcore.formatting.strings import truncate_text
from nbcore.model_selection.baselines import BaselineComparison, compare_baselines
from nbcore.presentation.baseline_summaries import build_baseline_table, list_baseline_notes, summarize_baselines
from nbcore.presentation.slice_summaries import (
    build_weak_slice_table,
    format_slice_axis,
    summarize_column_slices,
    summarize_weak_slices,
)
from nbcore.training.cache import Cache
from nbcore.training.run import Run

_MAX_PRINTED_SLICES = 30


def compute_extras(arguments: Namespace, run: Run, cache: Cache) -> tuple[dict[str, Any], list[str]]:
    """Return the JSON keys and the summary lines that the options in `arguments` ask for."""
    result: dict[str, Any] = {}
    lines: list[str] = []
    if arguments.slice_by is not None:
        slices = measure_slices(run, arguments.slice_by)
        weak_slices = find_weak_slices(run, cache)
        result["slices"] = [item.as_dict() for item in slices.slices]
        result["weak_slices"] = [item.as_dict() for item in weak_slices.slices]
        lines += _format_slices(slices, weak_slices, run)
    if arguments.baselines:
        comparison = compare_baselines(run, cache)
        result["baselines"] = comparison.as_dict()
        lines += _format_baselines(comparison, run)
    return result, lines


def _format_slices(slices: ColumnSlices, weak_slices: WeakSlices, run: Run) -> Iterator[str]:
    printed = slices.select_largest(_MAX_PRINTED_SLICES)
    rows = [
        [
            truncate_text(" ".join(item.value.split())),
            f"{item.rows:,}",
            format_percent(item.accuracy),
            " to ".join(map(format_percent, item.counts.interval)),
        ]
        for item in printed
    ]
    yield ""
    yield from format_aligned_table(
        [[format_slice_axis(slices, run.model), "test rows", "accuracy", "95% interval"], *rows]
    )
    if omitted_count := len(slices.slices) - len(printed):
        yield f"and {omitted_count:,} smaller groups, which --json lists"
    yield summarize_column_slices(slices, run.model)
    yield ""
    yield f"Does it work for everyone? {summarize_weak_slices(weak_slices, run.model)}"
    if weak_slices.slices:
        header, rows = build_weak_slice_table(weak_slices, run.model)
        yield from format_aligned_table([header, *rows])


def _format_baselines(comparison: BaselineComparison, run: Run) -> Iterator[str]:
    header, rows = build_baseline_table(comparison)
    yield ""
    yield f"Would another model do better? {summarize_baselines(comparison)}"
    yield from format_aligned_table([header, *rows])
    yield from list_baseline_notes(comparison, run)
