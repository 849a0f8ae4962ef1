"""`nbexplain explain FILE --text MESSAGE`, or `--row JSON`: print the score breakdown of one prediction."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from nbcore.cli.arguments import add_json_argument, add_settings_arguments, parse_setting_overrides
from nbcore.cli.example_arguments import add_example_arguments, parse_example_arguments
from nbcore.cli.output import format_aligned_table, print_result
from nbcore.cli.progress import track_job_progress
from nbcore.inspection.explanation import Explanation, explain_example
from nbcore.persistence.project_file import open_project_from_path
from nbcore.presentation.automation_summaries import describe_referral
from nbcore.presentation.ignored_features import DescribedExplanation
from nbcore.presentation.score_breakdown import build_score_breakdown_rows
from nbcore.presentation.summaries import summarize_ignored_features, summarize_prediction

_MAX_LISTED_CLASSES = 3
_MAX_LISTED_TERMS = 60
_MAX_LISTED_IGNORED_FEATURES = 20


def add_arguments(parser: ArgumentParser) -> None:
    """Add this command's arguments to `parser`."""
    parser.add_argument("file", metavar="FILE", type=Path, help="a labelled file, a model file or saved work")
    add_example_arguments(parser, "explain", is_required=True)
    add_json_argument(parser)
    add_settings_arguments(parser)


def run(arguments: Namespace) -> None:
    """Explain the prediction for `--text` or `--row`."""
    with track_job_progress() as progress:
        model = open_project_from_path(arguments.file, parse_setting_overrides(arguments), progress).model
    example = parse_example_arguments(arguments, model)
    assert example is not None
    explanation = DescribedExplanation.from_explanation(explain_example(model, example))
    print_result(arguments, explanation.as_dict(), _format_summary(explanation))


def _format_summary(explanation: Explanation) -> Iterator[str]:
    yield summarize_prediction(explanation)
    if referral := describe_referral(explanation.model, explanation.scores):
        yield referral
    yield ""
    top_classes = explanation.ranked_classes[:_MAX_LISTED_CLASSES]
    yield from format_aligned_table(build_score_breakdown_rows(explanation, top_classes, max_terms=_MAX_LISTED_TERMS))
    if explanation.ignored:
        yield ""
        yield summarize_ignored_features(explanation, _MAX_LISTED_IGNORED_FEATURES)
