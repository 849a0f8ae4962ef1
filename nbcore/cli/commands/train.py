"""`nbexplain train FILE -o MODEL`: train a model, update a model with more rows, or merge models.

Modules that only some options need are imported where they are used, so that plain training starts sooner.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nbcore.cli.arguments import (
    add_json_argument,
    add_settings_arguments,
    list_test_file_paths,
    parse_setting_overrides,
)
from nbcore.cli.output import format_feature_lines, get_vocabulary_size, print_result
from nbcore.cli.progress import track_job_progress
from nbcore.data.feature_kinds import expand_count_block
from nbcore.errors import InputError
from nbcore.formatting.strings import format_count, format_list, get_row_noun
from nbcore.io.atomic_write import check_output_path
from nbcore.io.reader import ProgressCallback
from nbcore.io.signatures import is_model_file
from nbcore.model.classifier import Model
from nbcore.model.counts import require_extensible_counts
from nbcore.model.merge import merge_models, reconfigure_model
from nbcore.persistence.model_file import load_model, save_model
from nbcore.presentation.diagnostics import format_diagnostic
from nbcore.settings import COLUMN_SPLIT_METHODS, Settings, check_split_settings
from nbcore.streaming.training import TrainingResult, train_from_file, update_model_from_file

if TYPE_CHECKING:
    from nbcore.training.run import Run


def add_arguments(parser: ArgumentParser) -> None:
    """Add this command's arguments to `parser`."""
    files_help = "a labelled file; or a model and a labelled file, to add its rows; or several models, to merge them"
    parser.add_argument("files", metavar="FILE", nargs="+", help=files_help)
    parser.add_argument("-o", "--output", metavar="MODEL", type=Path, required=True, help="such as spam.nbmodel")
    parser.add_argument("--spark", metavar="MASTER", help="count a file or a directory on Spark, such as 'local[*]'")
    add_json_argument(parser)
    add_settings_arguments(
        parser, test_size="the share of rows held back, in memory (default 0, or 0.2 with --split time or group)"
    )


def run(arguments: Namespace) -> None:
    """Train on `arguments.files` and write the model file `arguments.output`."""
    overrides = parse_setting_overrides(arguments)
    # A settings file from `tune` may describe a test, but only an option reserves test rows.
    for name in ("test_size", "test_file"):
        if getattr(arguments, name) is None:
            overrides.pop(name, None)
    test_option = _find_test_option(arguments)
    model_paths = [Path(file) for file in arguments.files if is_model_file(Path(file))]
    # Kept as strings, because Spark accepts URLs.
    data_paths = [file for file in arguments.files if Path(file) not in model_paths]
    if len(data_paths) > 1:
        raise InputError(
            f"Neither {data_paths[0]!r} nor {data_paths[1]!r} is a model file; "
            "train on one, then add the other to that model."
        )
    if test_option and (model_paths or arguments.spark):
        raise InputError(
            f"{test_option} cannot be combined with a model file or --spark; omit it, or pass only one labelled file."
        )
    protected_paths = [*map(Path, data_paths), *list_test_file_paths(arguments)]
    if model_paths:
        from nbcore.persistence.project_file import is_project_file

        # A model file may be overwritten, because the output includes its counts. No other input may.
        protected_paths += filter(is_project_file, model_paths)
    if arguments.settings:
        protected_paths.append(arguments.settings)
    check_output_path(arguments.output, protected_paths)
    result: dict[str, Any] = {}
    notes: list[str] = []
    with track_job_progress() as progress:
        if test_option:
            from nbcore.presentation.summaries import summarize_performance

            holdout_run = _train_in_memory(data_paths[0], overrides, progress)
            notes.append(summarize_performance(holdout_run))
            training_result = TrainingResult(holdout_run.model, list(holdout_run.training.dataset.notes))
            metrics = holdout_run.evaluation
            result = {"test": metrics.row_count, "accuracy": metrics.accuracy if metrics.row_count else None}
        elif (overrides.get("calibrate") or overrides.get("max_error") is not None) and not model_paths:
            # Leave-one-out needs the rows, so the file is read into memory.
            if arguments.spark:
                option = "--calibrate" if overrides.get("calibrate") else "--max-error"
                raise InputError(f"{option} cannot be combined with --spark; omit one of them.")
            full_run = _train_in_memory(data_paths[0], overrides | {"test_size": 0}, progress)
            training_result = TrainingResult(full_run.model, list(full_run.training.dataset.notes))
        else:
            overrides.pop("test_size", None)
            data_path = data_paths[0] if data_paths else None
            training_result = _train_on_all_rows(model_paths, data_path, overrides, arguments.spark, progress)
        save_model(training_result.model, arguments.output)
    model = training_result.model
    notes += map(format_diagnostic, training_result.notes)
    if model_paths and model.calibration:
        from nbcore.presentation.corrections import describe_retained_calibration

        notes.append(describe_retained_calibration(model.calibration))
    if model.review_rule:
        from nbcore.presentation.automation_summaries import list_review_rule_notes

        notes += list_review_rule_notes(model.review_rule, model, is_retained=bool(model_paths))
    train_count = int(model.counts.class_counts.sum())
    result |= {
        "rows": train_count + result.get("test", 0),
        "train": train_count,
        "label": model.settings.label,
        "features": expand_count_block(model.kinds),
        "classes": model.classes,
        "vocabulary": get_vocabulary_size(model),
        "notes": notes,
    }
    print_result(arguments, result, _format_summary(model, notes, arguments.output))


def _find_test_option(arguments: Namespace) -> str | None:
    """Return the option that asks for test rows, or None to train on every row."""
    if arguments.test_file is not None:
        return "--test-file"
    if arguments.test_size is not None:
        return f"--test-size {arguments.test_size:g}" if arguments.test_size else None
    return f"--split {arguments.split}" if arguments.split in COLUMN_SPLIT_METHODS else None


def _train_in_memory(data_path: str, overrides: dict[str, Any], progress: ProgressCallback | None) -> Run:
    from nbcore.training.study import Study

    settings = Settings.from_dict(overrides)
    return Study.of_path(data_path, settings, progress).run(settings)


def _train_on_all_rows(
    model_paths: list[Path],
    data_path: str | None,
    overrides: dict[str, Any],
    spark_master: str | None,
    progress: ProgressCallback | None,
) -> TrainingResult:
    settings = Settings.from_dict(overrides)
    model = None
    if model_paths:
        model = reduce(merge_models, map(load_model, model_paths))
        # `label` and `decimal` describe the new file, not the model.
        model_overrides = {name: value for name, value in overrides.items() if name not in ("label", "decimal")}
        model = reconfigure_model(model, model.settings.with_overrides(model_overrides))
        if data_path is None:
            return TrainingResult(model, [])
        require_extensible_counts(model.counts)
    else:
        check_split_settings(settings)
    assert data_path is not None
    if spark_master:
        from nbcore.streaming.spark_training import train_on_spark

        return train_on_spark(data_path, spark_master, settings, model)
    if model:
        return update_model_from_file(model, data_path, settings, progress)
    return train_from_file(data_path, settings, progress)


def _format_summary(model: Model, notes: list[str], output_path: Path) -> Iterator[str]:
    class_counts = model.counts.class_counts
    yield f"Wrote {output_path}, trained on {format_count(int(class_counts.sum()), get_row_noun(model.kinds))}."
    yield ""
    if model.settings.label:
        yield f"Label       {model.settings.label}"
    classes = [f"{name} ({count:,})" for name, count in zip(model.display_names, class_counts, strict=True)]
    yield f"Classes     {format_list(classes)}"
    yield from format_feature_lines(model)
    if notes:
        yield ""
        yield from (f"- {note}" for note in notes)
