"""A seeded random walk over every control."""

import html
import random
import re

import pytest

from nbcore import Settings, Study
from nbcore.data.example import Example
from nbcore.datasets import SAMPLE_DATASETS
from pages._ui.session.workspace import Workspace
from tests.support.app_test import create_app, get_chart_figures, get_page_text
from tests.support.paths import PAGES
from tests.support.synthetic import build_csv_lines

TEXT_SETTINGS = Settings(label="label", kinds={"text": "text"})
TEXT_INPUTS = ["", "free prize", "zzz qqq", "<b>x</b> $1$ שלום", "lunch " * 500]


pytestmark = pytest.mark.usefixtures("use_app_entry_point")


EDGE_CASES = {
    "two rows": (build_csv_lines("label,text", ["a,x", "b,y"]), TEXT_SETTINGS, None),
    "one feature": (
        build_csv_lines("label,size", [f"{'ab'[row % 2]},{row % 7 * 0.5}" for row in range(30)]),
        Settings(label="label"),
        None,
    ),
    "500 classes": (
        build_csv_lines("label,text", [f"c{row % 500},w{row % 500} and v{row % 17}" for row in range(1500)]),
        TEXT_SETTINGS,
        None,
    ),
    "all words unknown": (
        build_csv_lines("label,text", [f"{'ab'[row % 2]},u{row} v{row}" for row in range(30)]),
        TEXT_SETTINGS,
        None,
    ),
    "a 1 MB message": (SAMPLE_DATASETS["inbox"].load_bytes(), Settings(), Example("free lunch prize qqq " * 50_000)),
    "mixed with gaps": (
        build_csv_lines(
            "label,text,size,flat,hue",
            [
                f"{'abc'[row % 3]},word{row % 5} here,{row % 6 or ''},1,{'xyz'[row % 4 : row % 4 + 1]}"
                for row in range(40)
            ],
        ),
        TEXT_SETTINGS.with_changes(
            kinds={"text": "text", "size": "number", "flat": "number", "hue": "category"}, alpha=0
        ),
        None,
    ),
}
EDGE_CASES |= {
    f"calibrated {name}": (data, settings.with_changes(calibrate=True), example)
    for name, (data, settings, example) in {
        "two rows": EDGE_CASES["two rows"],
        "mixed with gaps": EDGE_CASES["mixed with gaps"],
        **{key: (SAMPLE_DATASETS[key].load_bytes(), SAMPLE_DATASETS[key].settings, None) for key in ("inbox", "iris")},
    }.items()
}


def list_actions(app, rng):
    """Yield (widget kind, widget, action) for each enabled widget."""

    def choose_option(widget):
        option_indices = [index for index, option in enumerate(widget.options) if "(download)" not in option]
        return widget.select_index(rng.choice(option_indices))

    def move_slider(widget):
        value = rng.choice([widget.min, widget.max, (widget.min + widget.max) / 2])
        return widget.set_value(type(widget.value)(value))

    def type_number(widget):
        value = rng.choice([0, 1, 3, 50, 10**6])
        value = min(
            max(value, value if widget.min is None else widget.min), value if widget.max is None else widget.max
        )
        return widget.set_value(int(value) if isinstance(widget.value, int) else float(value))

    actions = {
        "button": lambda widget: widget.click(),
        "button_group": lambda widget: widget.set_value(rng.choice(widget.options)),
        "radio": lambda widget: widget.set_value(rng.choice(widget.options)),
        "selectbox": choose_option,
        "multiselect": lambda widget: widget.set_value(rng.sample(widget.options, min(len(widget.options), 1))),
        "select_slider": lambda widget: widget.set_value(rng.choice(widget.options)),
        "slider": move_slider,
        "number_input": type_number,
        "toggle": lambda widget: widget.set_value(not widget.value),
        "checkbox": lambda widget: widget.set_value(not widget.value),
        "text_input": lambda widget: widget.set_value(rng.choice(TEXT_INPUTS)),
        "text_area": lambda widget: widget.set_value(rng.choice(TEXT_INPUTS)),
    }
    for kind, action in actions.items():
        for widget in app.get(kind):
            if not widget.disabled and widget.label != "Dataset" and getattr(widget, "options", True):
                yield kind, widget, action


def assert_page_valid(app, action_log):
    """Check the rendered page, and return the number of charts checked."""
    assert not app.exception, (action_log, app.exception[0].value, app.exception[0].stack_trace)
    page_text = html.unescape(get_page_text(app, tag_replacement=" "))
    assert not re.search(r"\b(nan|inf|None)\b(?! (of|was|is))", page_text), (action_log, page_text)
    for component in app.get("bidi_component"):
        assert not re.search(r"(?<![\w/+])(NaN|nan|Infinity)(?![\w/+])", component.proto.json), action_log
    figures = get_chart_figures(app)
    for figure in figures:
        assert any(trace.get("x") or trace.get("z") for trace in figure["data"]), (action_log, "an empty chart")
    return len(figures)


def run_random_walk(name, seed, steps_per_page):
    rng = random.Random(f"{name}{seed}")
    data, settings, example = EDGE_CASES.get(name) or (
        SAMPLE_DATASETS[name].load_bytes(),
        SAMPLE_DATASETS[name].settings,
        None,
    )
    workspace = Workspace(Study(data), name, settings, example=example)
    app = create_app(workspace)
    action_log = []
    chart_count = 0
    app.run()
    for page in rng.sample(PAGES, len(PAGES)):
        for _ in range(steps_per_page):
            app.session_state["more_settings"] = True
            if action_log[-1:] == [] or action_log[-1][0] != page:
                action_log.append((page, "opened"))
                chart_count += assert_page_valid(app.switch_page(f"pages/{page}.py").run(), action_log)
            if not (actions := list(list_actions(app, rng))):
                break
            # Views hide the other controls, so they are tried more often.
            [(kind, widget, action)] = rng.choices(actions, [4 if move[0] == "button_group" else 1 for move in actions])
            action(widget)
            action_log.append((page, kind, widget.label, str(widget.value)[:30]))
            chart_count += assert_page_valid(app.run(), action_log)
    return chart_count


@pytest.mark.parametrize(
    "name", [*EDGE_CASES, *(key for key, sample in SAMPLE_DATASETS.items() if not sample.requires_download)]
)
def test_random_walk_renders_valid_pages(name):
    steps_per_page = 2 if name in ("500 classes", "a 1 MB message") else 6
    assert run_random_walk(name, seed=0, steps_per_page=steps_per_page) > 0
