"""Registration of the components in `nbcore/components/` with Streamlit."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from nbcore.components import read_component_source


def load_component(name: str, **options: Any) -> Callable[..., Any]:
    """Return the component defined by `components/{name}.js` and `.css`. `options` are passed to Streamlit."""
    return st.components.v2.component(
        f"nb_{name}", js=read_component_source(f"{name}.js"), css=read_component_source(f"{name}.css"), **options
    )
