"""Build a Streamlit `AppTest`, and read what it rendered."""

import json
import re

from streamlit.testing.v1 import AppTest

from tests.support.paths import ROOT


def create_app(workspace=None, script="app.py"):
    """Return an `AppTest` of `script` that has not run yet, with `workspace` in its session state."""
    app = AppTest.from_file(ROOT / script, default_timeout=300)
    if workspace is not None:
        app.session_state["workspace"] = app.session_state["own_workspace"] = workspace
    return app


def get_page_html(app, containing=""):
    """Join the HTML elements of `app` (or of one block) that include `containing`, without style sheets."""
    assert not app.exception
    bodies = (re.sub(r"<style.*?</style>", "", element.proto.body, flags=re.S) for element in app.get("html"))
    return " ".join(body for body in bodies if containing in body)


def get_page_text(app, tag_replacement=""):
    """Return `get_page_html(app)` with each tag replaced by `tag_replacement`. Entities stay escaped."""
    return re.sub(r"<[^>]*>", tag_replacement, get_page_html(app))


def get_chart_figures(app):
    """The Plotly figures on a page under AppTest, as dictionaries."""
    payloads = [json.loads(component.proto.json) for component in app.get("bidi_component")]
    return [json.loads(data["figure"]) for data in payloads if "figure" in data]
