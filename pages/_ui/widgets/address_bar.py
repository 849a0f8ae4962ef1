"""Address bar synchronization and the confirmation prompt for a pending URL state."""

import streamlit as st

from nbcore.datasets import SAMPLE_DATASETS
from nbcore.persistence.url_state import URL_PARAMETERS, USER_FILE_KEY, UrlState
from pages._ui.component_loader import load_component
from pages._ui.session.page_parameters import SYNCED_PAGE_PARAMETERS, get_page_parameters
from pages._ui.session.tab_state import get_tab_state
from pages._ui.session.url_sync import (
    DEFAULT_URL_STATE_KEY,
    PENDING_URL_STATE_KEY,
    apply_url_state,
    get_current_url_state,
)
from pages._ui.session.workspace import get_workspace, open_sample_dataset
from pages._ui.widgets.markup import render_alert


def render_pending_url_prompt() -> None:
    """Ask for confirmation of the pending URL state.

    A URL alone must neither start a download nor change the settings of a file that is opened later.
    """
    url_state: UrlState | None = get_tab_state().get(PENDING_URL_STATE_KEY)
    if url_state is None:
        return
    workspace = get_workspace()
    if url_state.sample != USER_FILE_KEY:
        title = SAMPLE_DATASETS[url_state.sample].title
        _render_prompt(f"This link is for the sample “{title}”, which comes from the internet.", "Download and open it")
    elif workspace.sample is None:
        current_parameters = get_current_url_state(include_names=True, example=workspace.example).query_parameters
        if url_state.query_parameters.items() <= current_parameters.items():
            del get_tab_state()[PENDING_URL_STATE_KEY]
        else:
            _render_prompt(
                "The link that you came by holds more settings for a file of your own.", "Apply them to this file"
            )


def _render_prompt(message: str, button_label: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        render_alert(message)
        st.button(button_label, type="primary", on_click=_apply_pending_url_state)
        st.button("No, thanks", on_click=lambda: get_tab_state().pop(PENDING_URL_STATE_KEY, None))


def _apply_pending_url_state() -> None:
    url_state: UrlState | None = get_tab_state().get(PENDING_URL_STATE_KEY)
    if url_state is None:
        return
    if url_state.sample == USER_FILE_KEY:
        default_settings = get_workspace().settings
    else:
        open_sample_dataset(url_state.sample)
        if get_workspace().sample != url_state.sample:
            return  # The download failed and queued its error; keep the prompt for a retry.
        default_settings = SAMPLE_DATASETS[url_state.sample].settings
    apply_url_state(url_state, default_settings)
    del get_tab_state()[PENDING_URL_STATE_KEY]


def sync_address_bar() -> None:
    """Write the current settings to the address bar.

    `st.query_params` would push a history entry on every change, which breaks the browser's Back button.
    """
    url_state = get_current_url_state()
    parameters = {} if url_state == get_tab_state()[DEFAULT_URL_STATE_KEY] else url_state.query_parameters
    load_component("address")(key="address", data={"names": URL_PARAMETERS, "parameters": parameters})


def sync_page_parameters(page: str) -> None:
    """Write the parameters of the page with the URL path `page`, which has been rendered, to the address bar."""
    data = {"names": SYNCED_PAGE_PARAMETERS, "parameters": get_page_parameters(page), "isPageScope": True}
    load_component("address")(key="page_address", data=data)
