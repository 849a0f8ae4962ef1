"""The dashboard's entry point: navigation and the shared sidebar."""

from pathlib import Path

import streamlit as st
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware
from streamlit import net_util

from nbcore.cli.access_middleware import AccessMiddleware, announce_access_token
from nbcore.components import read_component_source
from nbcore.errors import InputError
from pages._ui.session.backups import get_missing_files
from pages._ui.session.launch_budget import limit_run_memory
from pages._ui.session.messages import pop_messages
from pages._ui.session.navigation import follow_redirect
from pages._ui.session.page_parameters import set_current_page
from pages._ui.session.tab_state import record_tab_activity
from pages._ui.views.data.upload import render_dataset_uploader, render_reader_options
from pages._ui.widgets.address_bar import render_pending_url_prompt, sync_address_bar, sync_page_parameters
from pages._ui.widgets.data_retention import render_missing_files_alert, render_missing_files_page
from pages._ui.widgets.label_question import list_label_candidates, render_label_question
from pages._ui.widgets.markup import render_alert
from pages._ui.widgets.plotly_chart import PLOTLY_SCRIPT_ROUTE
from pages._ui.widgets.sidebar import hide_sidebar, render_sidebar
from pages._ui.widgets.tab_connection import connect_tab, sync_backups

PAGES_DIRECTORY = Path(__file__).parent / "pages"

# Keep uploads in memory. Starlette spools those over 1 MB to a temporary file by default; 0 disables that.
MultiPartParser.spool_max_size = 0
# Prevent Streamlit's origin check from querying an external service for this host's IP address.
net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]


def create_page(name: str, title: str) -> st.Page:
    """Return the page for the script `pages/{name}.py`, served at the URL path `name`."""
    return st.Page(PAGES_DIRECTORY / f"{name}.py", title=title, url_path=name, default=name == "home")


@limit_run_memory()
def main() -> None:
    """Render the navigation, the sidebar, the queued messages and the current page."""
    st.set_page_config("Naive Bayes Explainer", read_component_source("icon.svg"), layout="wide")
    current_page = st.navigation(
        {
            "": [
                create_page("home", "Home"),
                create_page("learn", "Learn"),
                create_page("data", "Data"),
                create_page("parameters", "Parameters"),
                create_page("map", "Probability map"),
                create_page("explain", "Explain"),
                create_page("evaluate", "Evaluate"),
                create_page("experiment", "Experiment"),
                create_page("decide", "Decide"),
            ],
            "Share": [
                create_page("present", "Present"),
                create_page("handouts", "Hand-outs"),
                create_page("keep", "Save the model"),
                create_page("score", "Score a file"),
            ],
        },
        position="top",
    )
    st.html(PAGES_DIRECTORY / "_ui" / "style.css")
    hidden_container = st.container(key="hidden")
    with hidden_container:
        is_connected = connect_tab()
    if not is_connected:
        st.skeleton(120)
        return
    follow_redirect()
    set_current_page(current_page.url_path)
    missing = get_missing_files()
    is_dataset_missing = missing is not None and missing.is_current
    with hidden_container:
        sync_backups()
        if not is_dataset_missing:
            sync_address_bar()
    label_candidates = () if is_dataset_missing or current_page.url_path == "learn" else list_label_candidates()
    if is_dataset_missing or current_page.url_path in ("learn", "present"):
        hide_sidebar()
    else:
        render_sidebar(has_label=not label_candidates, shows_split=bool(current_page.url_path))
    # Learn is the only page that reads no dataset.
    is_page_blocked = is_dataset_missing and current_page.url_path != "learn"
    # The container is rendered even when empty, so that alerts do not shift the indices of the page's elements.
    with st.container(key="messages"):
        for message, level in pop_messages():
            render_alert(message, level)
        if missing and not is_page_blocked:
            render_missing_files_alert(missing)
        if not is_dataset_missing:
            render_pending_url_prompt()
    if missing and is_page_blocked:
        render_missing_files_page(missing)
        return
    try:
        if label_candidates:
            render_label_question(label_candidates)
            if current_page.url_path == "data":
                render_dataset_uploader()
                render_reader_options()
        else:
            current_page.run()
    except InputError as error:
        render_alert(str(error), "error")
    with hidden_container:
        sync_page_parameters(current_page.url_path)
    # The page may have added results to the cache.
    record_tab_activity()


app = st.App(
    main, routes=[PLOTLY_SCRIPT_ROUTE], middleware=[Middleware(AccessMiddleware)], lifespan=announce_access_token
)

if __name__ == "__main__":
    main()
