"""The queue of alert messages displayed on the next script run."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import streamlit as st

from nbcore.errors import InputError

type AlertLevel = Literal["info", "success", "warning", "error"]

_MESSAGE_QUEUE_KEY = "pending_messages"


def queue_message(message: str, level: AlertLevel = "info") -> None:
    """Queue `message` for display above the next rendered page."""
    st.session_state.setdefault(_MESSAGE_QUEUE_KEY, []).append((message, level))


def pop_messages() -> list[tuple[str, AlertLevel]]:
    """Return the queued (message, level) pairs and clear the queue."""
    return st.session_state.pop(_MESSAGE_QUEUE_KEY, [])


@contextmanager
def queue_input_errors() -> Iterator[None]:
    """Suppress an InputError raised in the block, and queue its text as an error message."""
    try:
        yield
    except InputError as error:
        queue_message(str(error), "error")
