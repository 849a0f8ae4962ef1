"""Release of the references that Streamlit holds to a session's data.

Streamlit retains the callback of every widget that a session has rendered, and evicts an expired session only on the
next connect or disconnect. Each page run also leaves a reference cycle through the page's globals, and an idle server
runs no full garbage collection.
"""

import asyncio
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from threading import Event
from typing import Any

import pyarrow as pa
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

_collection_requested = Event()


def is_server_running() -> bool:
    """Return False under AppTest, which runs the script without a server or a browser."""
    return runtime.exists() and isinstance(runtime.get_instance().stopped, asyncio.Future)


class StreamlitSession:
    """A handle to the session that creates it, which any thread can use."""

    def __init__(self) -> None:
        context = get_script_run_ctx()
        assert context is not None
        self._id = context.session_id
        # The only use of Streamlit's private attributes: no public call drops the callback of a removed widget.
        self._widget_metadata = context.session_state._state._new_widget_state.widget_metadata

    def is_active(self) -> bool:
        """Return whether the browser is connected."""
        return runtime.get_instance().is_active_session(self._id)

    def release(self) -> None:
        """Drop the widget callbacks, downloads and tables, and close the session if it is disconnected.

        A connected page must be rendered again afterwards.
        """
        self._drop_callbacks(self._widget_metadata.copy())
        server = runtime.get_instance()
        server.dataframe_source_mgr.clear_all_for_session(self._id)
        server.media_file_mgr.clear_session_refs(self._id)
        # The first call only marks a prepared download; the second deletes it.
        server.media_file_mgr.remove_orphaned_files()
        server.media_file_mgr.remove_orphaned_files()
        # Sessions can be closed only on the server's event loop.
        asyncio.ensure_future(server.stopped).get_loop().call_soon_threadsafe(self._close_if_disconnected)
        _collection_requested.set()

    @contextmanager
    def drop_removed_callbacks(self) -> Iterator[None]:
        """Around a full script run: if it completes, drop the callbacks of the widgets that it did not render."""
        previous_metadata = self._widget_metadata.copy()
        yield
        self._drop_callbacks(previous_metadata)

    def _drop_callbacks(self, metadata_by_id: dict[str, Any]) -> None:
        for widget_id, metadata in metadata_by_id.items():
            # Rendering a widget replaces its metadata.
            if metadata is self._widget_metadata[widget_id]:
                self._widget_metadata[widget_id] = replace(
                    metadata, callback=None, callbacks=None, callback_args=None, callback_kwargs=None
                )

    def _close_if_disconnected(self) -> None:
        if not self.is_active():
            runtime.get_instance().close_session(self._id)


def release_replaced_file() -> None:
    """Free the file that an upload replaces. The page must be rendered again afterwards."""
    if is_server_running():
        StreamlitSession().release()


def pop_collection_request() -> bool:
    """Return whether a session has released data since the previous call."""
    is_requested = _collection_requested.is_set()
    if is_requested:
        _collection_requested.clear()
    return is_requested


def collect_garbage() -> None:
    """Free unreachable cycles, and return Arrow's unused memory to the system."""
    gc.collect()
    pa.default_memory_pool().release_unused()
