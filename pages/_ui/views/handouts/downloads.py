"""Deferred downloads of report content."""

from collections.abc import Callable
from dataclasses import fields

from nbcore.export.content import ReportContent


def defer_export[Data](export: Callable[[ReportContent], Data], content: ReportContent) -> Callable[[], Data]:
    """Return a download callback for `export(content)`.

    Streamlit holds it while the page is open. It refers to the model only through the project's cache, so that the
    server can drop an idle visitor's results.
    """
    project = content.project
    assert project is not None
    values = {item.name: getattr(content, item.name) for item in fields(content)}
    del values["source_model"], values["run"]
    return lambda: export(ReportContent(source_model=project.model, run=project.run, **values))
