"""The Home page on any dataset, and its imports."""

import json
import re
import subprocess
import sys

import pytest

from nbcore.data.example import Example
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.settings import Settings
from nbcore.training.study import Study
from pages._ui.session.workspace import Workspace
from tests.support.app_test import create_app
from tests.support.paths import ROOT

TEXT_SETTINGS = Settings(label="label", kinds={"text": "text"}, test_size=0)
TWO_ROW_CSV = b"label,text\nham,lunch\nspam,prize"
MANY_CLASS_CSV = "\n".join(["label,text", *(f"c{index},w{index} same" for index in range(500))]).encode()
MIXED_CSV = b"label,text,size\na,x y,1\na,x,2\nb,z,8\nb,z y,9"
CASES = {
    "two rows": (TWO_ROW_CSV, TEXT_SETTINGS, Example("prize"), "Spam, 66.7%"),
    "no known words": (TWO_ROW_CSV, TEXT_SETTINGS, Example("zebra"), "A tie"),
    "alpha 0": (TWO_ROW_CSV, TEXT_SETTINGS.with_changes(alpha=0), Example("prize"), "Spam, 100%"),
    "impossible": (TWO_ROW_CSV, TEXT_SETTINGS.with_changes(alpha=0), Example("lunch prize"), "No winner"),
    "complement": (TWO_ROW_CSV, TEXT_SETTINGS.with_changes(text_model="complement"), Example("prize"), "of the score"),
    "long message": (TWO_ROW_CSV, TEXT_SETTINGS, Example("prize\n" * 5000), "Spam, &gt;99.99%"),
    "500 classes": (MANY_CLASS_CSV, TEXT_SETTINGS, Example("w77"), "c77</bdi>"),
    "markup": (TWO_ROW_CSV.replace(b"spam", b"<img src=x>"), TEXT_SETTINGS, Example("prize"), "&lt;img src=x&gt;"),
    "numbers": (SAMPLE_DATASETS["iris"].load_bytes(), Settings(), None, "petal"),
    "mixed": (
        MIXED_CSV,
        TEXT_SETTINGS.with_changes(kinds={"text": "text", "size": "number"}),
        Example("z", {"size": 8.0}),
        "size = 8",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_home_page_explains_edge_case_dataset(case):
    data, settings, example, expected = CASES[case]
    app = create_app(Workspace(Study(data), "data", settings, example=example))
    assert not app.run().exception
    (frame_html,) = json.loads(app.main.get("bidi_component")[-1].proto.json)["frames"]
    assert expected in frame_html
    assert not re.search(r"\bnan\b|\binf\b|n/a|<img", frame_html)


@pytest.mark.usefixtures("use_app_entry_point")
def test_home_page_omits_split_settings_and_has_round_slider_bounds():
    rows = [f"{'ab'[row % 2]},{row % 9},{(row + 7) * 0.1:.1f}" for row in range(125)]
    settings = Settings(label="label", kinds={"count": "number", "length": "number"})
    app = create_app(Workspace(Study("\n".join(["label,count,length", *rows]).encode()), "data", settings)).run()
    assert [(slider.min, slider.max, slider.step) for slider in app.main.slider] == [(0, 8, 1), (0.7, 13.1, 0.1)]

    def list_sidebar_labels():
        return {widget.label for widget in (*app.sidebar.select_slider, *app.sidebar.number_input)}

    assert not list_sidebar_labels() & {"Seed", "Test share"}
    app.switch_page("pages/data.py").run()
    assert list_sidebar_labels() >= {"Seed", "Test share"}


def test_home_page_does_not_import_slow_libraries():
    script = (
        "import sys; from streamlit.testing.v1 import AppTest;"
        "assert not AppTest.from_file('app.py', default_timeout=60).run().exception;"
        "print([name for name in ('sklearn', 'scipy.stats', 'plotly.express') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).strip() == "[]"
