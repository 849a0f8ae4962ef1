"""`nbexplain demo FILE -o OUT.html`: write a live demo as one self-contained page."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from nbcore.cli.arguments import (
    add_json_argument,
    add_settings_arguments,
    list_test_file_paths,
    parse_setting_overrides,
)
from nbcore.cli.example_arguments import add_example_arguments, parse_example_arguments
from nbcore.cli.output import print_result
from nbcore.errors import InputError
from nbcore.export.content import ReportContent
from nbcore.export.demo.notes import describe_decision_settings, describe_model_difference, describe_page_contents
from nbcore.export.demo.page import render_demo_page
from nbcore.export.demo.variant import build_demo_variant
from nbcore.io.atomic_write import check_output_path, open_atomic_writer
from nbcore.persistence.project_file import open_project_from_path


def add_arguments(parser: ArgumentParser) -> None:
    """Add this command's arguments to `parser`."""
    parser.add_argument("file", metavar="FILE", type=Path, help="a labelled file, a model file or saved work")
    parser.add_argument("-o", "--output", metavar="OUT", type=Path, required=True, help="a name ending .html")
    parser.add_argument(
        "--all-terms", action="store_true", help="also export rare and identifier-like words and category values"
    )
    add_example_arguments(parser, "open on")
    add_json_argument(parser)
    add_settings_arguments(parser)


def run(arguments: Namespace) -> None:
    """Write the demo page of `arguments.file` to `arguments.output`."""
    if arguments.output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--output {arguments.output.name!r} has an unsupported extension; use .html.")
    check_output_path(
        arguments.output, filter(None, [arguments.file, arguments.settings, *list_test_file_paths(arguments)])
    )
    project = open_project_from_path(arguments.file, parse_setting_overrides(arguments))
    content = ReportContent(
        project.title,
        project.model,
        project.run,
        parse_example_arguments(arguments, project.model),
        includes_all_terms=arguments.all_terms,
        project=project,
    )
    variant = build_demo_variant(content)
    page = render_demo_page(variant)
    with open_atomic_writer(arguments.output) as file:
        file.write(page)
    result = {
        "output": str(arguments.output),
        "bytes": len(page),
        "all_terms": arguments.all_terms,
        "omitted_terms": variant.removed_term_count + variant.removed_value_count,
        "omitted_options": ["stem"] if variant.omits_stemming else [],
        "accuracy": variant.evaluation and variant.evaluation.accuracy,
        "full_accuracy": content.evaluated_run and content.evaluated_run.evaluation.accuracy,
    }
    summary_lines = [
        f"Wrote {arguments.output} ({len(page) / 1000:,.0f} kB).",
        describe_page_contents(variant),
        describe_model_difference(variant),
        describe_decision_settings(variant),
    ]
    print_result(arguments, result, filter(None, summary_lines))
