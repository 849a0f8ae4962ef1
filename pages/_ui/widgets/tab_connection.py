"""The exchange of the token and the backups with the browser tab."""

from secrets import token_hex
from urllib.parse import parse_qsl

import msgspec
import streamlit as st
from msgspec import Struct

from pages._ui.component_loader import load_component
from pages._ui.session.cleanup import is_server_running
from pages._ui.session.page_parameters import store_link_parameters
from pages._ui.session.recovery import restore_backups, serialize_backups
from pages._ui.session.tab_state import attach_tab, get_tab, get_tab_state, record_tab_activity
from pages._ui.session.url_sync import apply_link, initialize_default_url_state

_REQUEST_COMPONENT_KEY = "tab_request"
_RESPONSE_KEY = "tab_response"
# Set in the tab state once the browser has been sent its token.
_IS_RESUMABLE_KEY = "is_resumable"
_EVICTION_CHECK_INTERVAL_SECONDS = 60


class _TabResponse(Struct, rename="camel"):
    token: str | None = None
    backups: str = ""
    query: str = ""
    # True if the user opened the URL; False after a reload or a reconnection.
    is_link: bool = True


def connect_tab() -> bool:
    """Attach the session to its tab's state. Return False while the browser's response is outstanding.

    Call this before anything reads the workspace.
    """
    if not is_server_running():
        if initialize_default_url_state():
            store_link_parameters(st.query_params.to_dict())
            apply_link(st.query_params.to_dict(), is_resumed=False)
        return True
    response: _TabResponse | None = st.session_state.get(_RESPONSE_KEY)
    if get_tab() is None:
        if response is None:
            # A new request id makes the component respond again if its previous response was lost.
            load_component("tab")(
                key=_REQUEST_COMPONENT_KEY, data={"request": token_hex(4)}, on_response_change=_store_response
            )
            return False
        attach_tab(response.token)
    record_tab_activity()
    if response:
        _resume_tab(response)
        # Deleted last, so that the next run continues if this one is interrupted.
        del st.session_state[_RESPONSE_KEY]
    initialize_default_url_state()
    _watch_tab()
    return True


def _store_response() -> None:
    try:
        response = msgspec.convert(st.session_state[_REQUEST_COMPONENT_KEY].response, _TabResponse)
    except msgspec.ValidationError:
        response = _TabResponse()
    st.session_state[_RESPONSE_KEY] = response


def _resume_tab(response: _TabResponse) -> None:
    state = get_tab_state()
    initialize_default_url_state()
    is_resumed = _IS_RESUMABLE_KEY in state or restore_backups(response.backups)
    parameters = dict(parse_qsl(response.query, keep_blank_values=True))
    store_link_parameters(parameters)
    if response.is_link or not is_resumed:
        apply_link(parameters, is_resumed=is_resumed)


@st.fragment(run_every=_EVICTION_CHECK_INTERVAL_SECONDS)
def _watch_tab() -> None:
    """Rerun the page once its tab is evicted.

    While a periodic fragment exists, the browser also reruns the page after each reconnection, which revives its
    widgets and downloads.
    """
    if get_tab() is None:
        st.rerun()


def sync_backups() -> None:
    """Send the token and the backups to the browser tab."""
    if tab := get_tab():
        load_component("tab")(key="tab_backups", data={"token": tab.token, "backups": serialize_backups()})
        tab.values[_IS_RESUMABLE_KEY] = True
