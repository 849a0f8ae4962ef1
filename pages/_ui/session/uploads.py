"""A file uploader that removes each upload from Streamlit's file manager, and refuses it if memory is short."""

from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from nbcore.errors import InputError
from nbcore.limits import PEAK_MEMORY_FACTOR
from pages._ui.session.messages import queue_message
from pages._ui.session.tab_state import reserve_memory


def consume_upload(label: str, key: str, **options: Any) -> tuple[bytes, str] | None:
    """Render a file uploader, and return an upload's (bytes, file name) once; the widget is reset on the next run."""
    upload_count = st.session_state.get(f"{key}_upload_count", 0)
    file = st.file_uploader(label, key=f"{key}_{upload_count}", **options)
    if file is None:
        return None
    st.session_state[f"{key}_upload_count"] = upload_count + 1
    # Streamlit otherwise retains every upload until the session ends.
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]
    try:
        reserve_memory(PEAK_MEMORY_FACTOR * file.size)
    except InputError as error:
        queue_message(str(error), "error")
        st.rerun()
    return file.getvalue(), file.name
