"""The progress bars of uploads and of slow views."""

import io
import json
import math
import zipfile

import pyarrow as pa
import pytest
from streamlit.delta_generator import DeltaGenerator

from nbcore.io.writers import serialize_csv, serialize_xlsx
from pages._ui.widgets import progress
from tests.support.app_test import create_app, get_page_text

TABLE = pa.table({"label": ["a", "b"] * 20, "text": [f"some words about number {row}" for row in range(40)]})


def serialize_json(table):
    return json.dumps(table.to_pylist()).encode()


def serialize_zip(table):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("rows.csv", serialize_csv(table))
    return buffer.getvalue()


@pytest.fixture
def progress_updates(monkeypatch):
    """The (fraction, text) of each update of a rendered progress bar."""
    updates = []
    render_progress = DeltaGenerator.progress

    def record_update(container, fraction, text):
        updates.append((fraction, text))
        return render_progress(container, fraction, text)

    monkeypatch.setattr(DeltaGenerator, "progress", record_update)
    return updates


@pytest.mark.usefixtures("use_app_entry_point")
@pytest.mark.parametrize(
    ("name", "serialize"), [("rows.xlsx", serialize_xlsx), ("rows.json", serialize_json), ("rows.zip", serialize_zip)]
)
def test_upload_advances_a_progress_bar_and_then_removes_it(progress_updates, name, serialize):
    app = create_app().run().switch_page("pages/data.py").run()
    app.file_uploader[0].upload(name, serialize(TABLE)).run()
    assert "40 messages in 2 classes" in get_page_text(app)
    fractions, texts = zip(*progress_updates, strict=True)
    assert list(fractions) == sorted(fractions)
    assert texts[-2:] == ("Read 40 rows", "Counting")
    assert not app.get("progress")

    progress_updates.clear()
    app.switch_page("pages/score.py").run().file_uploader[0].upload(name, serialize(TABLE)).run()
    assert progress_updates[-1][1] == "Scoring"
    assert max(fraction for fraction, _ in progress_updates) == progress_updates[-1][0]


@pytest.mark.parametrize(("delay_seconds", "expected_updates"), [(0, [(0.5, "Halfway")]), (math.inf, [])])
def test_tracked_job_draws_its_bar_only_after_the_delay(monkeypatch, progress_updates, delay_seconds, expected_updates):
    monkeypatch.setattr(progress, "_DELAY_SECONDS", delay_seconds)
    with progress.track_progress(lambda: None) as report_progress:
        report_progress(0.5, "Halfway")
    assert progress_updates == expected_updates
