"""The workspace's report content, shared by the slides and the hand-outs."""

from copy import copy
from dataclasses import replace

from nbcore.data.example import Example
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.export.content import ReportContent
from nbcore.inspection.representative_rows import select_default_example
from pages._ui.session.workspace import get_workspace


def get_slide_example() -> Example:
    """Return the example selected for the slides, falling back to the Explain page's example."""
    workspace = get_workspace()
    model = workspace.model
    example = workspace.slide_example
    # The features may have changed since the example was selected.
    if example and example.values.keys() <= model.kinds.keys() and (model.text_likelihood or not example.message):
        return example
    example = workspace.example and workspace.example.select_columns(model.kinds)
    return example or workspace.study.cache.query(select_default_example, model, workspace.run)[0]


def get_report_content() -> ReportContent:
    """Return the report content, including dataset rows if the workspace has any."""
    workspace = get_workspace()
    description = SAMPLE_DATASETS[workspace.sample].description if workspace.sample else ""
    run = workspace.run
    return ReportContent(
        title=workspace.title,
        source_model=workspace.model,
        run=run,
        example=get_slide_example(),
        includes_rows=run is not None,
        description=description,
        includes_all_terms=True,
        # A copy, because a download is rendered after the run that created its button.
        project=copy(workspace),
    )


def get_redacted_report_content() -> ReportContent:
    """Return the report content without dataset rows.

    A sample's default message is not private, and is a better example than a synthetic one.
    """
    workspace = get_workspace()
    sample = None if workspace.briefing.example_message else workspace.sample
    message = SAMPLE_DATASETS[sample].default_message if sample else None
    return replace(get_report_content(), example=Example(message) if message else None, includes_rows=False)
