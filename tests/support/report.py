"""Build report content, and read its slides."""

from nbcore.export.content import ReportContent
from nbcore.export.slides import create_slide_builders
from nbcore.settings import Settings
from nbcore.training.project import Project
from nbcore.training.study import Study


def build_report_content(data, overrides, **content_options):
    """Return the content for the CSV bytes `data`, run with the settings in the dict `overrides`."""
    run = Study(data, "data.csv").run(Settings(**overrides))
    return ReportContent("data.csv", run.model, run, **content_options)


def build_project_content(data, overrides, briefing, **content_options):
    """Return the content of a project with the presenter's edits `briefing`."""
    project = Project(Study(data, "data.csv"), "data.csv", Settings(**overrides), briefing=briefing)
    return ReportContent("data.csv", project.model, project.run, project=project, **content_options)


def get_slide_headlines(content):
    """Return the headline of each slide of `content`, by topic."""
    return {topic: build_slide().headline for topic, build_slide in create_slide_builders(content).items()}
