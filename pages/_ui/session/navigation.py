"""Page redirects requested from widget callbacks."""

from dataclasses import dataclass

import streamlit as st

from nbcore.data.example import Example
from pages._ui.session.current_example import set_current_example
from pages._ui.session.page_state import get_page_state

_REDIRECT_KEY = "redirect"


@dataclass
class NavigationState:
    """State shared between the Explain page and the pages that link to it."""

    # The page that opened the current example, which Explain links back to.
    return_page: str | None = None


def request_redirect(page: str) -> None:
    """Switch to `pages/{page}.py` on the next run. Unlike `st.switch_page`, this works in a callback."""
    st.session_state[_REDIRECT_KEY] = page


def has_pending_redirect() -> bool:
    """Return whether a requested redirect has not been followed yet."""
    return _REDIRECT_KEY in st.session_state


def follow_redirect() -> None:
    """Switch to the page passed to `request_redirect`, if any."""
    if page := st.session_state.pop(_REDIRECT_KEY, None):
        st.switch_page(f"pages/{page}.py")


def open_in_explain_page(example: Example, row: int | None = None, *, back: str | None = None) -> None:
    """Redirect to Explain with `example`, which has the dataset index `row`; `back` is the page to link back to."""
    set_current_example(example, row)
    get_page_state(NavigationState).return_page = back
    request_redirect("explain")
