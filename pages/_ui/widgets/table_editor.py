"""A table whose cells are text, menus, text fields or check boxes."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

import streamlit as st

from pages._ui.component_loader import load_component

# A longer table scrolls in a frame, under a fixed header.
_MAX_UNSCROLLED_ROWS = 30
_SCROLLED_HEIGHT = 400


class Header(NamedTuple):
    """A column heading, its tooltip, and the CSS class of its cells."""

    name: str
    help: str = ""
    kind: Literal["", "number"] = ""


class Control(TypedDict):
    """A menu if it has `options`, a check box if `value` is a bool, and otherwise a text field."""

    value: str | bool
    options: NotRequired[Sequence[str]]
    placeholder: NotRequired[str]
    # Whether the field offers the table's suggestions.
    suggests: NotRequired[bool]
    isDisabled: NotRequired[bool]


class Row(TypedDict):
    """The first of `cells` is the row's heading. `id` identifies the row in an edit."""

    id: str
    cells: Sequence[str | Control]
    isMuted: bool


def render_table_editor(
    label: str,
    headers: Sequence[Header],
    rows: Sequence[Row],
    on_edit: Callable[[str, str, Any], object],
    *,
    key: str,
    suggestions: Sequence[str] = (),
) -> None:
    """Render the table. `on_edit` gets the row id, the header name and the new value of each edit, in order."""
    # The acknowledgement changes the component's data, so that a rejected edit is repainted with the old value.
    acknowledgement_key = f"{key}-acknowledged"

    def handle_edits() -> None:
        for edit in (st.session_state[key].edited or {}).get("edits", ()):
            if edit["number"] > st.session_state.get(acknowledgement_key, 0):
                st.session_state[acknowledgement_key] = edit["number"]
                on_edit(edit["row"], edit["header"], edit["value"])

    data = {
        "label": label,
        "headers": [header._asdict() for header in headers],
        "rows": rows,
        "suggestions": suggestions,
        "maxHeight": f"{_SCROLLED_HEIGHT}px" if len(rows) > _MAX_UNSCROLLED_ROWS else "none",
        "acknowledgedNumber": st.session_state.get(acknowledgement_key, 0),
    }
    load_component("editor")(key=key, data=data, on_edited_change=handle_edits)
