"""Conversion between the workspace and URL query parameters."""

import os
from dataclasses import replace
from urllib.parse import urlencode, urljoin, urlsplit

import streamlit as st

from nbcore.cli.access_middleware import get_access_policy
from nbcore.cli.access_policy import is_loopback_host
from nbcore.data.example import Example
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.environment import SHARED_URL_ENV_VAR
from nbcore.errors import InputError
from nbcore.formatting.strings import format_list, quote_text, truncate_text
from nbcore.persistence.url_state import URL_PARAMETERS, USER_FILE_KEY, UrlState, filter_dataset_independent_settings
from nbcore.settings import Settings
from pages._ui.session.backups import get_missing_files
from pages._ui.session.messages import queue_message
from pages._ui.session.page_parameters import PAGE_PARAMETERS, get_page_parameters
from pages._ui.session.tab_state import get_tab_state
from pages._ui.session.workspace import (
    activate_workspace,
    apply_settings,
    get_user_workspace,
    get_workspace,
    open_sample_dataset,
)

# Tab state key of the UrlState that a URL without parameters represents.
DEFAULT_URL_STATE_KEY = "default_url_state"
# Tab state key of a UrlState that cannot be applied until a sample is downloaded or a file is uploaded.
PENDING_URL_STATE_KEY = "pending_url_state"
_MAX_ERROR_LENGTH = 200


def get_current_url_state(*, include_names: bool = False, example: Example | None = None) -> UrlState:
    """Return the workspace as a UrlState. `include_names` adds the settings that name parts of the user's file."""
    workspace = get_workspace()
    return UrlState.from_settings(workspace.sample, workspace.settings, include_names=include_names, example=example)


def build_page_url(page: str, url_state: UrlState) -> str:
    """Return the absolute URL of `page` ("" for Home), in its last view, with the query parameters of `url_state`."""
    parameters = url_state.query_parameters | get_page_parameters(page)
    return f"{urljoin(_find_shared_root_url() or st.context.url or '/', page or '.')}?{urlencode(parameters)}"


def build_join_url() -> str | None:
    """Return the URL, with the access token, that opens the dashboard on another computer; None if there is none."""
    root_url = _find_shared_root_url()
    return root_url and get_access_policy().add_token(root_url)


def _find_shared_root_url() -> str | None:
    """Return the root of this page's URL or, if that is a loopback one, the launcher's URL for other computers."""
    url = st.context.url
    if url and not is_loopback_host(urlsplit(url).hostname):
        return urljoin(url, ".")
    shared_url = os.environ.get(SHARED_URL_ENV_VAR)
    return f"{shared_url}/" if shared_url else None


def initialize_default_url_state() -> bool:
    """Record the initial workspace as the state of a URL without parameters. Return False if it is recorded already."""
    state = get_tab_state()
    if DEFAULT_URL_STATE_KEY in state:
        return False
    state[DEFAULT_URL_STATE_KEY] = get_current_url_state()
    return True


def apply_url_state(url_state: UrlState, default_settings: Settings) -> bool:
    """Apply `url_state` on top of `default_settings`. On an InputError, queue a warning and return False."""
    try:
        apply_settings(url_state.resolve_settings(default_settings))
    except InputError as error:
        _queue_invalid_url_warning(error)
        return False
    if url_state.example:
        workspace = get_workspace()
        workspace.example = workspace.slide_example = url_state.example
        workspace.example_row = None
    return True


def apply_link(parameters: dict[str, str], *, is_resumed: bool) -> None:
    """Apply the query `parameters`. `is_resumed` is True if the tab had a workspace before it opened the link."""
    if parameters.keys().isdisjoint(URL_PARAMETERS):
        return
    if unknown_names := [quote_text(name) for name in parameters if not _is_expected_parameter(name)]:
        queue_message(
            f"This version has no setting called {format_list(unknown_names)}, so that part of the link was skipped."
        )
    try:
        url_state = UrlState.from_query_parameters({"sample": get_workspace().sample or USER_FILE_KEY} | parameters)
    except InputError as error:
        _queue_invalid_url_warning(error)
        return
    missing = get_missing_files()
    if url_state.sample != USER_FILE_KEY:
        if missing and "sample" in parameters:
            missing.is_current = False
        _apply_sample_url_state(url_state)
    elif missing:
        missing.is_current = True
        get_tab_state()[PENDING_URL_STATE_KEY] = url_state
    elif is_resumed and (user_workspace := get_user_workspace()):
        activate_workspace(user_workspace)
        get_tab_state()[PENDING_URL_STATE_KEY] = url_state
    else:
        _apply_user_file_url_state(url_state)


def _is_expected_parameter(name: str) -> bool:
    # Mail clients and social sites append tracking parameters; `embed` is Streamlit's.
    is_third_party = name.startswith(("utm_", "embed")) or name.endswith("clid")
    return is_third_party or name in URL_PARAMETERS or name in PAGE_PARAMETERS


def _apply_sample_url_state(url_state: UrlState) -> None:
    sample = SAMPLE_DATASETS[url_state.sample]
    if sample.requires_download and url_state.sample != get_workspace().sample:
        get_tab_state()[PENDING_URL_STATE_KEY] = url_state
        return
    if url_state.sample != get_workspace().sample:
        open_sample_dataset(url_state.sample)
    apply_url_state(url_state, sample.settings)


def _apply_user_file_url_state(url_state: UrlState) -> None:
    workspace = get_workspace()
    if workspace.sample is None:
        # The launcher's file keeps its dataset-specific settings, which a URL omits; the URL determines the rest.
        overrides = workspace.settings.get_overrides()
        dataset_specific_names = overrides.keys() - filter_dataset_independent_settings(overrides)
        apply_url_state(url_state, Settings.from_dict({name: overrides[name] for name in dataset_specific_names}))
        return
    independent_overrides = filter_dataset_independent_settings(url_state.overrides)
    if apply_url_state(replace(url_state, overrides=independent_overrides, example=None), workspace.settings):
        get_tab_state()[PENDING_URL_STATE_KEY] = url_state
        queue_message(
            "A link never carries a file, so this is a sample with the same settings. Add yours on the Data page."
        )


def _queue_invalid_url_warning(error: InputError) -> None:
    reason = truncate_text(str(error), _MAX_ERROR_LENGTH)
    queue_message(f"This link is damaged or out of date, so the default settings are in use. {reason}", "warning")
