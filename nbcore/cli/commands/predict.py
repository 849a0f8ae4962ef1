"""`nbexplain predict MODEL FILE -o OUT.csv`: write a prediction for each row of a file."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from nbcore.cli.arguments import add_json_argument, add_settings_arguments, parse_setting_overrides
from nbcore.cli.output import print_result
from nbcore.cli.progress import track_job_progress
from nbcore.errors import InputError
from nbcore.formatting.numbers import format_percent
from nbcore.formatting.strings import format_count, format_quoted_list
from nbcore.io.atomic_write import check_output_path
from nbcore.model.classifier import Model
from nbcore.model.merge import reconfigure_model
from nbcore.persistence.model_file import load_model
from nbcore.presentation.diagnostics import format_diagnostic
from nbcore.presentation.scoring import format_prediction_counts
from nbcore.settings import Settings
from nbcore.streaming.file_prediction import predict_file
from nbcore.streaming.scoring import ScoringSummary


def add_arguments(parser: ArgumentParser) -> None:
    """Add this command's arguments to `parser`."""
    parser.add_argument("model", metavar="MODEL", type=Path, help="a model file, or saved work")
    parser.add_argument("file", metavar="FILE", type=Path, help="the rows to score; their labels, if any, are checked")
    output_help = "a name that ends in .csv, .tsv, .xlsx, .jsonl or .parquet"
    parser.add_argument("-o", "--output", metavar="OUT", type=Path, required=True, help=output_help)
    column_help = "read the model's column MODEL from the file's column FILE; repeatable"
    parser.add_argument("--column", metavar="MODEL=FILE", action="append", default=[], help=column_help)
    add_json_argument(parser)
    add_settings_arguments(parser, test_size="fixed when the model was trained, as are the other options of training")


def run(arguments: Namespace) -> None:
    """Score `arguments.file` with `arguments.model`, write `arguments.output` and print a summary."""
    overrides = parse_setting_overrides(arguments)
    if arguments.test_file is None:
        # A settings file from `tune` may name a test file, which does not affect the model.
        overrides.pop("test_file", None)
    check_output_path(arguments.output, [arguments.model, arguments.file])
    model = load_model(arguments.model)
    model = reconfigure_model(model, model.settings.with_overrides(overrides))
    assigned_columns = dict(_parse_column_assignment(text, model) for text in arguments.column)
    with track_job_progress() as progress:
        summary, diagnostics = predict_file(
            model,
            arguments.file,
            arguments.output,
            Settings.from_dict(overrides),
            progress,
            assigned_columns=assigned_columns,
        )
    notes = [format_diagnostic(diagnostic) for diagnostic in diagnostics]
    result = {
        "rows": summary.row_count,
        "predicted": {name: summary.prediction_counts[index] for index, name in enumerate(model.classes)},
        "labelled": summary.outcome_counts.total(),
        "accuracy": summary.accuracy,
        "notes": notes,
    }
    if model.review_rule:
        result["needs_review"] = summary.review_count
    print_result(arguments, result, _format_summary(model, summary, notes, arguments.output))


def _parse_column_assignment(text: str, model: Model) -> tuple[str, str]:
    """Split `text` into a feature of `model` and a column name, either of which may contain `=`."""
    feature = max((name for name in model.kinds if text.startswith(f"{name}=")), key=len, default=None)
    if feature is None:
        features = format_quoted_list(list(model.kinds), 20, "or")
        raise InputError(f"--column cannot be {text!r}; write MODEL=FILE, where MODEL is {features}.")
    return feature, text.removeprefix(f"{feature}=")


def _format_summary(model: Model, summary: ScoringSummary, notes: list[str], output_path: Path) -> Iterator[str]:
    yield f"Wrote {output_path}. {format_prediction_counts(summary, model)}"
    if summary.accuracy is not None:
        accuracy = format_percent(summary.accuracy, decimals=2)
        correct_count = summary.outcome_counts["right"]
        labeled_rows = format_count(summary.outcome_counts.total(), "labelled row")
        yield f"Accuracy {accuracy}: it got {correct_count:,} of {labeled_rows} right."
    yield from (f"- {note}" for note in notes)
