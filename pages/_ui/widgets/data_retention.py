"""The prompt for files that the server has lost, and the control that makes it forget them."""

import streamlit as st

from nbcore.formatting.strings import format_quoted_list
from nbcore.limits import WORKSPACE_IDLE_TIMEOUT_SECONDS
from pages._ui.session.backups import MissingFiles
from pages._ui.session.messages import queue_input_errors
from pages._ui.session.recovery import discard_missing_files, forget_user_data
from pages._ui.session.uploads import consume_upload
from pages._ui.session.workspace import get_workspace
from pages._ui.session.workspace_files import open_workspace_file
from pages._ui.widgets.markup import render_alert, render_headline, render_paragraph
from pages._ui.widgets.progress import render_progress_bar

_IDLE_TIMEOUT_HOURS = WORKSPACE_IDLE_TIMEOUT_SECONDS // 3600


def render_missing_files_page(missing: MissingFiles) -> None:
    """Render the uploader for the missing files, instead of a page that would show another dataset."""
    render_headline("Where is my file?", _describe_missing_files(missing))
    render_paragraph(
        f"The server forgets a file when it restarts, when it needs the memory, or after {_IDLE_TIMEOUT_HOURS} hours "
        "without use. This tab has kept your settings, teaching and pins."
    )
    if upload := consume_upload("Upload the same file to carry on where you left off", "missing_file"):
        with queue_input_errors():
            open_workspace_file(*upload, render_progress_bar("Reading"))
        st.rerun()
    st.button("Go on without it", on_click=discard_missing_files)


def render_missing_files_alert(missing: MissingFiles) -> None:
    """Name the missing files above a page that does not depend on them."""
    with st.container(horizontal=True, vertical_alignment="center"):
        advice = "Upload it again on the Data page to get back your settings, teaching and pins."
        render_alert(f"{_describe_missing_files(missing)} {advice}", "warning")
        st.button("Go on without it", on_click=discard_missing_files)


def render_forget_control() -> None:
    """Render the button that frees the tab's data, behind a confirmation."""
    # The key changes with the workspace, which closes the popover.
    with st.popover("Forget my data", key=f"forget-{get_workspace().id}"):
        render_paragraph(
            f"The server keeps this tab’s files, teaching and pins in its memory for {_IDLE_TIMEOUT_HOURS} hours after "
            "you last use them. Remove them now? This cannot be undone."
        )
        st.button("Yes, forget it all", type="primary", on_click=forget_user_data)


def _describe_missing_files(missing: MissingFiles) -> str:
    return f"The server no longer has {format_quoted_list([file.name for file in missing.remaining_files])}."
