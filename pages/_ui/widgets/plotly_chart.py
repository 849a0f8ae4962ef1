"""Plotly charts that update in place. `st.plotly_chart` recreates its chart on every change, which flickers."""

from collections.abc import Callable
from importlib import resources
from typing import Any

import msgspec
import plotly
import plotly.graph_objects as go
import streamlit as st
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route

from nbcore.charts.style import PLOTLY_CONFIG
from pages._ui.component_loader import load_component

# Streamlit skips gzip under static/, which avoids compressing several megabytes for every client.
_PLOTLY_SCRIPT_PATH = f"static/plotly-{plotly.__version__}.js"


def _serve_plotly_script(_: Request) -> FileResponse:
    path = resources.files("plotly") / "package_data" / "plotly.min.js"
    return FileResponse(str(path), headers={"Cache-Control": "max-age=31536000, immutable"})


# Serves the bundled plotly.js under any base URL path.
PLOTLY_SCRIPT_ROUTE = Route("/{base:path}" + _PLOTLY_SCRIPT_PATH, _serve_plotly_script)


def _serialize_figure(figure: go.Figure) -> str:
    """Return the JSON of `figure`, with null for NaN. `Figure.to_json` encodes twice and escapes each `/` and `<`."""
    return msgspec.json.encode(figure.to_dict(), enc_hook=lambda numpy_value: numpy_value.tolist()).decode()


def render_chart(
    figure: go.Figure, key: str, on_click: Callable[[dict[str, Any]], object] | None = None, *, min_height: int = 0
) -> None:
    """Render `figure`. `on_click` gets a dict with the click's data coordinates `x` and `y` and the point's `row`.

    With a `min_height` in pixels, the chart shrinks down to it in order to end above the bottom of the window.
    """

    def handle_click() -> None:
        if on_click and (point := st.session_state[key].clicked):
            on_click(point)

    data = {
        "figure": _serialize_figure(figure),
        "height": figure.layout.height,
        "minHeight": min_height,
        "clickable": bool(on_click),
        "config": PLOTLY_CONFIG,
        "script": _PLOTLY_SCRIPT_PATH,
    }
    # Plotly injects its CSS into the document head, which does not apply inside a shadow DOM.
    load_component("chart", isolate_styles=False)(key=key, data=data, on_clicked_change=handle_click)
