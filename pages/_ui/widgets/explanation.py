"""Browser components for an explanation: the highlighted message and the stepper."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import streamlit as st

from nbcore.charts.style import get_class_color, get_class_pair_colors
from nbcore.formatting.strings import truncate_name
from nbcore.inspection.explanation import Explanation
from nbcore.presentation.message_highlighting import HighlightedWord, segment_displayed_message
from nbcore.presentation.stepper import build_breakdown_steps
from pages._ui.component_loader import load_component

# With more classes than this, the stepper shows only the classes that the prediction is compared on.
_MAX_STEPPER_CLASSES = 3


def render_highlighted_message(
    explanation: Explanation,
    key: str,
    *,
    contrast_class: int | None = None,
    on_click: Callable[[str], object] | None = None,
    hint: str = "",
    font_size: float = 1.25,
) -> None:
    """Render the message, colored by word contribution. `on_click` gets the word; `font_size` is in rem."""
    if not explanation.model.text_likelihood:
        return
    class_pair = _get_class_pair(explanation, contrast_class)
    segments = [
        segment if isinstance(segment, str) else _serialize_word(segment)
        for segment in segment_displayed_message(explanation, class_pair)
    ]

    def handle_click() -> None:
        if on_click and (word := st.session_state[key].clicked):
            on_click(word)

    data = {
        "segments": segments,
        "classes": _serialize_classes(explanation, class_pair),
        "clickable": bool(on_click),
        "hint": hint,
        "size": font_size,
    }
    load_component("message")(key=key, data=data, on_clicked_change=handle_click)


def render_stepper(
    explanation: Explanation, key: str, *, contrast_class: int | None = None, font_size: float = 1.0
) -> None:
    """Render the term-by-term stepper. All steps are sent to the browser at once. `font_size` is in rem."""
    class_indices = select_stepper_classes(explanation, contrast_class)
    steps = [asdict(step) for step in build_breakdown_steps(explanation, class_indices)]
    data = {"steps": steps, "classes": _serialize_classes(explanation, class_indices), "size": font_size}
    load_component("stepper")(key=key, data=data)


def select_stepper_classes(explanation: Explanation, contrast_class: int | None = None) -> list[int]:
    """Return the indices of the classes that the stepper shows. They include the class that has the threshold."""
    model = explanation.model
    if len(model.classes) <= _MAX_STEPPER_CLASSES:
        return list(range(len(model.classes)))
    class_indices = list(_get_class_pair(explanation, contrast_class))
    if model.settings.threshold is not None and model.positive_class_index not in class_indices:
        class_indices.append(model.positive_class_index)
    return class_indices


def _get_class_pair(explanation: Explanation, contrast_class: int | None) -> tuple[int, int]:
    """Return the predicted class and `contrast_class`, which defaults to the runner-up."""
    predicted_class, runner_up = explanation.ranked_classes[:2]
    return predicted_class, runner_up if contrast_class is None else contrast_class


def _serialize_word(word: HighlightedWord) -> dict[str, Any]:
    unmasked_state = "known" if word.is_counted else "unknown"
    return {
        "word": word.word,
        "text": word.text,
        "contribution": word.contribution,
        "state": "struck" if word.is_masked else unmasked_state,
        "tip": word.tooltip,
    }


def _serialize_classes(explanation: Explanation, class_indices: Sequence[int]) -> list[dict[str, str]]:
    names = [truncate_name(explanation.model.display_names[index]) for index in class_indices]
    colors = get_class_pair_colors(*class_indices) if len(class_indices) == 2 else map(get_class_color, class_indices)
    return [{"name": name, "color": color} for name, color in zip(names, colors, strict=True)]
