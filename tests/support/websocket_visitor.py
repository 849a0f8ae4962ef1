"""A visitor that speaks Streamlit's WebSocket protocol, at a small fraction of the cost of a browser tab."""

import json
import re
from contextlib import ExitStack

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

_TIMEOUT_SECONDS = 600
_MAX_MESSAGE_COUNT = 10_000


class WebSocketVisitor:
    """One browser tab on the dashboard at `url`, which the link parameters in `query` set up."""

    def __init__(self, url, query=""):
        self._stream_url = f"{url.replace('http', 'ws', 1)}/_stcore/stream"
        self._query = query
        self._tab_token = None
        self._socket = None
        self._exit_stack = ExitStack()
        self._page = ""
        self._elements = []

    @property
    def text(self):
        """The text of the HTML elements of the latest run."""
        html = " ".join(element.html.body for element in self._elements)
        return re.sub(r"<style.*?</style>|<[^>]*>", "", html, flags=re.S)

    def open(self, page=""):
        """Load `page` in a new session. After the first call, this is a reload."""
        self.close()
        connection = connect(self._stream_url, proxy=None, max_size=None, ping_interval=None, open_timeout=60)
        self._socket = self._exit_stack.enter_context(connection)
        self.navigate_to(page)
        [request] = self._list_tab_components()
        response = {"token": self._tab_token, "query": self._query, "isLink": self._tab_token is None}
        self._run_script(
            {"id": request.id, "json_value": "{}"},
            {
                "id": f"$$STREAMLIT_INTERNAL_KEY_{request.id}__events",
                "json_trigger_value": json.dumps([{"event": "response", "value": response}]),
            },
        )
        self._tab_token = json.loads(self._list_tab_components()[-1].json)["token"]
        return self

    def navigate_to(self, page):
        """Go to the page with the URL path `page`, in the same session."""
        self._page = page
        return self._run_script()

    def click(self, label):
        """Click the first button whose label contains `label`."""
        button = next(element.button for element in self._elements if label in element.button.label)
        return self._run_script({"id": button.id, "trigger_value": True})

    def close(self):
        self._exit_stack.close()

    def _list_tab_components(self):
        components = (element.bidi_component for element in self._elements)
        return [component for component in components if component.component_name == "nb_tab"]

    def _run_script(self, *widget_states):
        request = BackMsg()
        request.rerun_script.page_name = self._page
        for widget_state in widget_states:
            request.rerun_script.widget_states.widgets.add(**widget_state)
        self._socket.send(request.SerializeToString())
        for _ in range(_MAX_MESSAGE_COUNT):
            message = ForwardMsg.FromString(self._socket.recv(_TIMEOUT_SECONDS))
            match message.WhichOneof("type"):
                case "new_session":
                    self._elements = []
                case "delta":
                    assert not message.delta.new_element.HasField("exception"), message.delta.new_element.exception
                    self._elements.append(message.delta.new_element)
                case "script_finished" if message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
                    return self
        raise TimeoutError(f"The page {self._page!r} did not finish in {_MAX_MESSAGE_COUNT} messages.")
