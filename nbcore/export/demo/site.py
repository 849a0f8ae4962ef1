"""A static site of demo pages for the built-in samples."""

from pathlib import Path

from nbcore.data.briefing import BriefingEdits
from nbcore.data.example import Example
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.export.content import ReportContent
from nbcore.export.demo.page import render_asset_template, render_demo_page
from nbcore.export.demo.variant import build_demo_variant
from nbcore.training.project import Project
from nbcore.training.study import Study

_INVITATIONS = {
    "inbox": "Type a message, and watch each word pull it toward spam or away from it.",
    "iris": "Drag a flower across the map, and watch three bell curves decide its species.",
}
# A flower near the boundary of two species, where a small move changes the verdict.
_IRIS_EXAMPLE = Example(
    values={"sepal length (cm)": 6.1, "sepal width (cm)": 2.9, "petal length (cm)": 4.9, "petal width (cm)": 1.8}
)


def write_site(output_directory: Path) -> None:
    """Write index.html and one page for each sample to `output_directory`, which is created if necessary."""
    output_directory.mkdir(parents=True, exist_ok=True)
    samples = {name: SAMPLE_DATASETS[name] for name in _INVITATIONS}
    for name, sample in samples.items():
        briefing = BriefingEdits(title=sample.title)
        project = Project(Study(sample.load_bytes(), name), sample.title, sample.settings, briefing=briefing)
        content = ReportContent(
            "A built-in sample",
            project.model,
            project.run,
            Example(sample.default_message) if sample.default_message else _IRIS_EXAMPLE,
            description=sample.description,
            includes_all_terms=True,
            project=project,
        )
        (output_directory / f"{name}.html").write_bytes(render_demo_page(build_demo_variant(content)))
    index = render_asset_template("index.html", title="Live demos", samples=samples, invitations=_INVITATIONS)
    (output_directory / "index.html").write_bytes(index)


if __name__ == "__main__":
    write_site(Path("site"))
