"""`nbexplain tune FILE`: search for the settings with the best leave-one-out metric."""

import json
import math
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nbcore.cli.arguments import (
    add_json_argument,
    add_settings_arguments,
    list_test_file_paths,
    parse_settings_arguments,
)
from nbcore.cli.output import print_result
from nbcore.cli.progress import track_job_progress
from nbcore.export.reproduction import format_settings_json
from nbcore.formatting.strings import format_count
from nbcore.io.atomic_write import check_output_path, open_atomic_writer
from nbcore.model_selection.search.result import SearchResult
from nbcore.model_selection.search.runner import DEFAULT_SEARCH_TIMEOUT_SECONDS, HyperparameterSearch
from nbcore.model_selection.search.trial import SEARCH_METRICS
from nbcore.presentation.search_summaries import (
    METRIC_LABELS,
    build_leaderboard,
    describe_best_changes,
    describe_positive_class_change,
    describe_search_result,
    format_metric_value,
    list_search_caveats,
)
from nbcore.training.study import Study

_LEADERBOARD_SIZE = 8


def add_arguments(parser: ArgumentParser) -> None:
    """Add this command's arguments to `parser`."""
    parser.add_argument("file", metavar="FILE", type=Path, help="a labelled file")
    parser.add_argument("-o", "--output", metavar="OUT.json", type=Path, help="write the best settings, for --settings")
    parser.add_argument(
        "--seconds",
        type=float,
        default=DEFAULT_SEARCH_TIMEOUT_SECONDS,
        help=f"stop after this long (default {DEFAULT_SEARCH_TIMEOUT_SECONDS:g})",
    )
    parser.add_argument(
        "--metric", choices=SEARCH_METRICS, default="accuracy", help="what to aim at (default accuracy)"
    )
    add_json_argument(parser)
    add_settings_arguments(parser)


def run(arguments: Namespace) -> None:
    """Run the search, print the best settings, and write them to `arguments.output` if it is given."""
    settings = parse_settings_arguments(arguments)
    if arguments.output:
        check_output_path(arguments.output, [arguments.file, *list_test_file_paths(arguments)])
    with track_job_progress() as progress:
        study = Study.of_path(arguments.file, settings, progress)
        search = HyperparameterSearch(study, settings, metric=arguments.metric)
        for fraction, _ in search.iter_steps(arguments.seconds):
            if progress:
                progress(fraction, "Searching")
    search_result = search.build_result()
    best_overrides = search_result.selected_trial.settings.get_overrides()
    if arguments.output:
        with open_atomic_writer(arguments.output) as file:
            file.write(format_settings_json(best_overrides).encode())
    result = {
        "settings": best_overrides,
        "metric": search_result.metric,
        **_get_test_metrics(search_result),
        "leave_one_out_accuracy": search_result.selected_trial.accuracy,
        "trials": len(search_result.trials),
        "complete": search_result.is_complete,
    }
    print_result(arguments, result, _format_summary(search_result))


def _get_test_metrics(result: SearchResult) -> dict[str, Any]:
    """Return the test metrics of the selected settings, and of the starting settings as `default_*`."""
    values: dict[str, Any] = {"catch": result.positive_label}
    for prefix, metrics, log_loss in (
        ("", result.selected_metrics, result.selected_log_loss),
        ("default_", result.baseline_metrics, result.baseline_log_loss),
    ):
        has_test_rows = metrics.row_count > 0
        values[f"{prefix}accuracy"] = metrics.accuracy if has_test_rows else None
        values[f"{prefix}balanced_accuracy"] = metrics.balanced_accuracy if has_test_rows else None
        values[f"{prefix}log_loss"] = log_loss
        for name in ("recall", "precision"):
            value = float(getattr(metrics, name)[result.positive_class_index])
            values[f"{prefix}{name}"] = None if math.isnan(value) else value
    return values


def _format_summary(result: SearchResult) -> Iterator[str]:
    sentences = [describe_search_result(result), describe_best_changes(result), describe_positive_class_change(result)]
    yield from filter(None, [*sentences, *list_search_caveats(result)])
    yield ""
    rows_text = format_count(len(result.baseline_trial.rows), "training row")
    yield f"{METRIC_LABELS[result.metric]} on {rows_text}, each left out in turn:"
    for rank, trial, changes in build_leaderboard(result, _LEADERBOARD_SIZE):
        value = format_metric_value(result.metric, trial.compute_metric(result.metric), decimals=2)
        yield f"{rank:3}  {value:>7}  {changes}"
    yield ""
    yield f"Settings: {json.dumps(result.selected_trial.settings.get_overrides(), ensure_ascii=False)}"
