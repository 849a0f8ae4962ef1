"""Conversion of a dashboard figure to one that Python users can edit, copy and display anywhere."""

import plotly.graph_objects as go
import plotly.io

# The dashboard's page supplies the background, its charts do not zoom, and only its script reads `meta`.
_DASHBOARD_LAYOUT_KEYS = ("template", "paper_bgcolor", "plot_bgcolor", "dragmode", "meta")
# Room for a title under any template. `automargin` also keeps it clear of a legend or an axis at the top.
_TITLE_HEIGHT = 44
_TITLE_LAYOUT = {"automargin": True, "yref": "container", "y": 0.97, "yanchor": "top", "pad": {"b": 12}}


def build_standalone_figure(figure: go.Figure, right_margin: int = 10) -> go.Figure:
    """Return a validated copy of `figure`, from `build_figure`, with an opaque background from a template.

    Only a validating figure expands shorthands such as `update_layout(title="...")`.
    """
    layout = {key: value for key, value in figure.layout.to_plotly_json().items() if key not in _DASHBOARD_LAYOUT_KEYS}
    layout["margin"] = layout["margin"] | {"t": layout["margin"]["t"] + _TITLE_HEIGHT, "r": right_margin}
    template = go.layout.Template(layout=plotly.io.templates["plotly_white"].layout)
    template.layout.title.update(_TITLE_LAYOUT)
    # `figure.to_plotly_json` would encode the arrays in base64.
    return go.Figure([trace.to_plotly_json() for trace in figure.data], layout | {"template": template})
