"""Query parameters that belong to one page, such as its view."""

from collections.abc import Container, Mapping

import streamlit as st

from pages._ui.session.tab_state import get_tab_state
from pages._ui.session.workspace import get_workspace

# The parameters that `get_page_parameters` returns.
SYNCED_PAGE_PARAMETERS = ("view", "x", "y", "preset")
PAGE_PARAMETERS = ("chapter", "slide", *SYNCED_PAGE_PARAMETERS)

_LINK_PARAMETERS_KEY = "link_page_parameters"
_CURRENT_PAGE_KEY = "current_page"


def store_link_parameters(parameters: Mapping[str, str]) -> None:
    """Keep the page parameters among the query `parameters` until a page reads them."""
    get_tab_state()[_LINK_PARAMETERS_KEY] = {name: parameters[name] for name in PAGE_PARAMETERS if name in parameters}


def pop_link_parameter(name: str, options: Container[str]) -> str | None:
    """Return the value of `name` in the link that opened the tab, once, if it is among `options`."""
    parameters = get_tab_state().get(_LINK_PARAMETERS_KEY, {})
    return parameters.pop(name) if name in parameters and parameters[name] in options else None


def set_current_page(page: str) -> None:
    """Make the page with the URL path `page` the target of `set_page_parameter`."""
    st.session_state[_CURRENT_PAGE_KEY] = page


def get_current_page() -> str:
    """Return the URL path of the page that is being rendered."""
    return st.session_state.get(_CURRENT_PAGE_KEY, "")


def set_page_parameter(name: str, value: str | None) -> None:
    """Set the parameter `name` in the current page's links. None, for a default value, omits it."""
    parameters = get_workspace().page_parameters.setdefault(get_current_page(), {})
    if value is None:
        parameters.pop(name, None)
    else:
        parameters[name] = value


def get_page_parameters(page: str) -> dict[str, str]:
    """Return the parameters that reproduce the last state of the page with the URL path `page`."""
    workspace = get_workspace()
    if page == "present" and workspace.briefing.preset != "briefing":
        return {"preset": workspace.briefing.preset}
    return workspace.page_parameters.get(page, {})
