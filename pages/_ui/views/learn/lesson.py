"""Lesson definition and its interactive component."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import chain

import streamlit as st
from markupsafe import Markup

from pages._ui.component_loader import load_component
from pages._ui.views.learn.state import ClickLog, get_learn_state


@dataclass(frozen=True)
class LessonComponent:
    """The browser component that shows a lesson's demo. `is_answer_hidden` hides the result until an interaction."""

    key: str
    is_answer_hidden: bool = False

    def render_slider(self, label: str, frames: Mapping[str, Markup], initial_stop: str) -> None:
        """Render a slider that selects among `frames`, which are keyed by the label of their slider stop."""
        stops = list(frames)
        data = {"label": label, "stops": stops, "frames": list(frames.values()), "start": stops.index(initial_stop)}
        load_component("stage")(key=self.key, data=data | {"veiled": self.is_answer_hidden})

    def render_frame(self, frame: Markup, *, is_modified: bool = False) -> None:
        """Render one `frame`. Its result is visible if `is_modified`, that is, if the user has changed the demo."""
        data = {
            "label": "",
            "stops": [""],
            "frames": [frame],
            "start": 0,
            "veiled": self.is_answer_hidden and not is_modified,
        }
        load_component("stage")(key=self.key, data=data, on_pressed_change=self._record_clicks)

    def reduce_clicks[Value](self, initial_value: Value, apply_click: Callable[[Value, str], Value]) -> Value:
        """Fold `apply_click` over the `data-press` ids of the clicked buttons, starting from `initial_value`."""
        button_ids = chain.from_iterable(self._get_click_log().values())
        return reduce(apply_click, button_ids, initial_value)

    def _get_click_log(self) -> ClickLog:
        return get_learn_state().click_logs.setdefault(self.key, {})

    def _record_clicks(self) -> None:
        if event := st.session_state[self.key].get("pressed"):
            self._get_click_log()[event["visit"]] = event["presses"]


@dataclass(frozen=True)
class Lesson:
    """One tutorial screen. In `introduction` and `answer_explanation`, a [term] gets its glossary tooltip."""

    title: str
    introduction: str
    question: str
    options: tuple[str, ...]
    correct_option_index: int
    answer_explanation: str
    render_demo: Callable[[LessonComponent], None]
    # The page that applies the same concept to the user's data, and the text of the link to it.
    related_page: str
    related_page_label: str
