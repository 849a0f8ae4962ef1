"""Two-way bindings between widgets and workspace state."""

from collections.abc import Callable, Container, Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from nbcore.model.classifier import Model
from pages._ui.session.page_parameters import pop_link_parameter, set_page_parameter
from pages._ui.session.workspace import get_workspace, update_settings


def bind_value(key: str, value: Any, on_change: Callable[[Any], object]) -> dict[str, Any]:
    """Return widget arguments that display `value` in the widget `key` and pass a new value to `on_change`."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value

    def handle_change() -> None:
        # After a menu's labels change, the browser can send a stale label instead of an index; ignore it.
        if not (isinstance(value, int) and isinstance(st.session_state[key], str)):
            on_change(st.session_state[key])

    return {"key": key, "on_change": handle_change}


def bind_setting(name: str) -> dict[str, Any]:
    """Return widget arguments that bind a widget to the `Settings` field `name`."""
    value = getattr(get_workspace().settings, name)
    return bind_value(f"setting_{name}", value, lambda new_value: update_settings(**{name: new_value}))


def bind_field(
    state: object, field_name: str, *, default: Any = None, options: Container[Any] | None = None
) -> dict[str, Any]:
    """Return widget arguments that bind a widget to `field_name` of `state`, an instance from `get_page_state`.

    The widget shows `default` while the field is None or is not in `options`.
    """
    return _bind_stored_value(
        f"{type(state).__name__}.{field_name}",
        getattr(state, field_name),
        partial(setattr, state, field_name),
        default=default,
        options=options,
    )


def bind_field_item(
    state: object, field_name: str, key: Hashable, *, default: Any, options: Container[Any] | None = None
) -> dict[str, Any]:
    """Like `bind_field`, for the item `key` of a field that is a dict."""
    items = getattr(state, field_name)
    return _bind_stored_value(
        f"{type(state).__name__}.{field_name}.{key}",
        items.get(key),
        partial(items.__setitem__, key),
        default=default,
        options=options,
    )


def _bind_stored_value(
    name: str, value: Any, store: Callable[[Any], object], *, default: Any, options: Container[Any] | None
) -> dict[str, Any]:
    is_valid = value is not None and (options is None or value in options)
    return bind_value(f"{name}-{get_workspace().id}", value if is_valid else default, store)


def render_view_selector(state: object, options: Sequence[str], field_name: str = "view") -> str:
    """Render a segmented control bound to `field_name` of `state` and return the selected one of `options`.

    Unlike `st.tabs`, this lets the caller compute only the selected view. The field `view` is also a query parameter.
    """
    is_linked = field_name == "view"
    if is_linked and (linked_view := pop_link_parameter("view", options)):
        setattr(state, field_name, linked_view)
    arguments = bind_field(state, field_name, default=options[0], options=options)
    view = st.segmented_control("View", options, required=True, label_visibility="collapsed", wrap=True, **arguments)
    view = view or options[0]
    if is_linked:
        set_page_parameter("view", None if view == options[0] else view)
    return view


def render_class_menu(label: str, model: Model, options: Sequence[int] | None = None, **arguments: Any) -> int:
    """Render a menu of the class indices in `options` (default: all), and return the selected index."""
    options = range(len(model.classes)) if options is None else options
    return render_index_menu(label, {index: model.display_names[index] for index in options}, **arguments)


def render_index_menu(
    label: str, labels_by_index: Mapping[int, str], *, key: str, on_change: Callable[[], object], **arguments: Any
) -> int:
    """Render a menu whose labels may change, and return the selected index. `key` and `on_change` are a binding."""

    def select_index(index: int) -> None:
        st.session_state[key] = index
        on_change()

    # The browser keeps showing the label that it selected, so other labels need another widget.
    widget_key = f"{key}-{hash(tuple(labels_by_index.items())):x}"
    binding = bind_value(widget_key, st.session_state[key], select_index)
    return st.selectbox(label, list(labels_by_index), format_func=labels_by_index.__getitem__, **binding, **arguments)
