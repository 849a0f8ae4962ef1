"""`nbexplain report FILE -o OUT.html`, `OUT.pptx` or `OUT.xlsx`: write a report, slides or a workbook."""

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
from nbcore.cli.progress import track_job_progress
from nbcore.errors import InputError
from nbcore.export.content import ReportContent, describe_disclosed_data
from nbcore.export.html_report import render_html_report
from nbcore.export.powerpoint import render_powerpoint
from nbcore.export.workbook.builder import build_workbook
from nbcore.inspection.representative_rows import select_default_example
from nbcore.io.atomic_write import check_output_path, open_atomic_writer
from nbcore.persistence.project_file import open_project_from_path

_RENDERER_BY_SUFFIX = {
    ".html": render_html_report,
    ".htm": render_html_report,
    ".pptx": render_powerpoint,
    ".xlsx": build_workbook,
}


def add_arguments(parser: ArgumentParser) -> None:
    """Add this command's arguments to `parser`."""
    parser.add_argument("file", metavar="FILE", type=Path, help="a labelled file, a model file or saved work")
    parser.add_argument(
        "-o", "--output", metavar="OUT", type=Path, required=True, help="a name ending .html, .pptx or .xlsx"
    )
    parser.add_argument("--examples", action="store_true", help="quote rows of the data, which are otherwise left out")
    parser.add_argument(
        "--all-terms", action="store_true", help="also name rare and identifier-like words and category values"
    )
    add_example_arguments(parser, "work through")
    add_json_argument(parser)
    add_settings_arguments(parser)


def run(arguments: Namespace) -> None:
    """Write the report on `arguments.file` in the format given by the suffix of `arguments.output`."""
    render_report = _RENDERER_BY_SUFFIX.get(arguments.output.suffix.lower())
    if render_report is None:
        raise InputError(f"--output {arguments.output.name!r} has an unsupported extension; use .html, .pptx or .xlsx.")
    check_output_path(
        arguments.output, filter(None, [arguments.file, arguments.settings, *list_test_file_paths(arguments)])
    )
    project = open_project_from_path(arguments.file, parse_setting_overrides(arguments))
    example = parse_example_arguments(arguments, project.model)
    if example is None and arguments.examples:
        example = project.slide_example
        if example is None and project.run and not project.briefing.example_message:
            example = select_default_example(project.model, project.run)[0]
    includes_rows = arguments.examples and project.run is not None
    with track_job_progress() as progress:
        content = ReportContent(
            project.title,
            project.model,
            project.run,
            example,
            includes_rows,
            includes_all_terms=arguments.all_terms,
            project=project,
            on_progress=(lambda fraction: progress(fraction, "Building the slides")) if progress else None,
        )
        report_bytes = render_report(content)
    with open_atomic_writer(arguments.output) as file:
        file.write(report_bytes)
    row_disclosure = "It quotes some rows." if includes_rows else "No row of the file was copied into it."
    summary_lines = [
        f"Wrote {arguments.output}.",
        f"{row_disclosure} {describe_disclosed_data(content)}",
        content.threshold_description,
    ]
    result = {
        "output": str(arguments.output),
        "examples": includes_rows,
        "all_terms": arguments.all_terms,
        "threshold": project.settings.threshold,
    }
    print_result(arguments, result, filter(None, summary_lines))
