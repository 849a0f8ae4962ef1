"""Controls that add, relabel and drop training rows, and the edit history with undo."""

from dataclasses import replace
from functools import partial

import streamlit as st

from nbcore.data.edits import Edit, apply_edits
from nbcore.data.example import Example
from nbcore.export.edited_dataset import build_edited_table
from nbcore.formatting.strings import MAX_NAME_LENGTH, format_count, get_row_noun, quote_text, truncate_text
from nbcore.inspection.explanation import Explanation
from nbcore.io.writers import XLSX_MAX_ROWS
from nbcore.presentation.example_text import summarize_example
from nbcore.training.run import Run
from nbcore.training.study import evaluate_without_edits
from pages._ui.session.current_example import get_current_row_index
from pages._ui.session.messages import queue_input_errors, queue_message
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import append_edits, apply_settings, get_workspace
from pages._ui.views.explain.state import ExplainPageState, open_training_row
from pages._ui.widgets.bindings import bind_field, bind_value, render_class_menu
from pages._ui.widgets.markup import (
    build_class_label_html,
    escape_markdown_label,
    render_heading,
    render_html,
    render_paragraph,
    render_table,
)
from pages._ui.widgets.row_table import render_table_downloads

_MAX_XLSX_DOWNLOAD_ROWS = XLSX_MAX_ROWS // 10
_MAX_MESSAGE_LENGTH = 220
_MAX_LISTED_VALUES = 4


def render_training_row(run: Run, row_index: int, caption: str = "") -> None:
    """Render training row `row_index` above `caption`, with buttons to relabel, drop and explain it."""
    example = run.training.get_example(row_index)
    label_html = build_class_label_html(run.model, int(run.training.labels[row_index]))
    with st.container(horizontal=True, vertical_alignment="center", key=f"training_row_{row_index}"):
        template = '<p class="nb-text"><b>{}</b> &ensp;<bdi>{}</bdi></p><p class="nb-caption">{}</p>'
        render_html(template, label_html, _format_example(example), caption)
        with st.container(horizontal=True, vertical_alignment="center", width="content", gap="xsmall"):
            _render_row_edit_buttons(run, row_index, key_prefix="list")
            key = f"explain-{row_index}"
            st.button("Explain", key=key, on_click=open_training_row, args=(example, row_index), type="tertiary")


def _render_row_edit_buttons(run: Run, row_index: int, key_prefix: str) -> None:
    model = run.model
    class_index = int(run.training.labels[row_index])
    relabel_key = f"edit-relabel-{key_prefix}-{row_index}"

    def relabel_row(new_class_index: int) -> None:
        append_edits(Edit("relabel", row=row_index, label=get_workspace().model.classes[new_class_index]))

    if len(model.classes) == 2:
        other_class = 1 - class_index
        class_name = escape_markdown_label(model.display_names[other_class], max_length=24)
        st.button(f"Relabel as {class_name}", key=relabel_key, on_click=relabel_row, args=(other_class,))
    else:
        other_classes = [index for index in range(len(model.classes)) if index != class_index]
        binding = bind_value(relabel_key, None, relabel_row)
        options = {"index": None, "placeholder": "Relabel as", "label_visibility": "collapsed", "width": 140}
        render_class_menu("Relabel as", model, other_classes, **options, **binding)
    drop_key = f"edit-drop-{key_prefix}-{row_index}"
    st.button("Drop", key=drop_key, on_click=append_edits, args=(Edit("drop", row=row_index),))


def render_edit_controls(run: Run, explanation: Explanation) -> None:
    """Offer to relabel or drop the current example if it is a training row, and otherwise to add it as one."""
    model = run.model
    row_index = get_current_row_index()
    row_noun = get_row_noun(model.kinds)
    if row_index is not None and run.training.edited_split.is_train[row_index]:
        render_paragraph(f"This {row_noun} is in the training rows. If its label is wrong, correct it.")
        with st.container(horizontal=True):
            _render_row_edit_buttons(run, row_index, key_prefix="current")
        return
    if _is_test_example(run, explanation.example):
        _render_test_example_notice(run, row_noun)
        return
    render_paragraph(
        f"Tell the model what this {row_noun} really is. It joins the training rows, and every count follows."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        default_class = model.positive_class_index if len(model.classes) == 2 else explanation.ranked_classes[0]
        binding = bind_field(get_page_state(ExplainPageState), "added_example_class", default=default_class)
        class_index = render_class_menu("It is really", model, width=360, **binding)
        edit = Edit("teach", label=model.classes[class_index], example=explanation.example)
        st.button("Teach it", key="edit-teach", type="primary", on_click=_add_training_example, args=(edit,))


def _is_test_example(run: Run, example: Example) -> bool:
    """Return whether adding `example` as a training row would be blocked, because it matches a test row."""
    dataset = run.training.dataset
    edit = Edit("teach", label=dataset.classes[0], example=example)
    return bool(apply_edits(dataset, run.training.edited_split.is_test[: dataset.row_count], (edit,)).blocked_edits)


def _render_test_example_notice(run: Run, row_noun: str) -> None:
    render_paragraph(
        f"This {row_noun} is one of the test rows, so it cannot be added: learning from it would flatter the score."
    )
    new_example = "type a new message of the same kind" if run.model.text_likelihood else "enter a new case"
    render_paragraph(
        f"Instead, {new_example} and teach that, or correct the training rows under “Training rows”. "
        "If its own label is wrong, correct it in your file."
    )


def _add_training_example(edit: Edit) -> None:
    append_edits(edit)
    run = get_workspace().run
    if run and edit in run.training.edited_split.blocked_edits:
        _undo_last_edit()
        queue_message(
            "Not taught: this is one of the test rows, and learning from it would flatter the score.", "warning"
        )


def _undo_last_edit() -> None:
    _replace_edits(get_workspace().edits[:-1])


def _replace_edits(edits: tuple[Edit, ...]) -> None:
    with queue_input_errors():
        apply_settings(get_workspace().settings, edits)


def render_edit_history(run: Run) -> None:
    """Render the workspace's edits, newest first, with the correct test prediction count before and after them."""
    workspace = get_workspace()
    edits = workspace.edits
    if not edits:
        return
    unedited_metrics = workspace.study.cache.query(evaluate_without_edits, workspace.study, workspace.settings)
    heading = f"Your {format_count(len(edits), 'change')}"
    if unedited_metrics.row_count:
        heading += (
            f": {unedited_metrics.correct_count:,} → {run.evaluation.correct_count:,} "
            f"of {unedited_metrics.row_count:,} test rows right"
        )
    with st.container(horizontal=True, vertical_alignment="center", key="edit_history"):
        # In a container, a long heading wraps instead of pushing a button onto a new line.
        with st.container():
            render_heading(heading)
        st.button("Undo", key="edit-undo", on_click=_undo_last_edit)
        st.button("Reset", on_click=_replace_edits, kwargs={"edits": ()})
        with st.popover("List and download"):
            rows = [[str(number), _describe_edit(run, edit)] for number, edit in enumerate(edits, start=1)]
            render_table(["", "Change"], reversed(rows), align_left=True, height=200)
            if run.has_training_rows:
                with st.container(horizontal=True, vertical_alignment="center"):
                    st.html('<span class="nb-caption">The corrected dataset:</span>', width="content")
                    include_xlsx = len(run.training.labels) <= _MAX_XLSX_DOWNLOAD_ROWS
                    build_table = partial(build_edited_table, run.training.dataset, edits)
                    render_table_downloads("corrected", build_table, include_xlsx=include_xlsx)


def _format_example(example: Example) -> str:
    example = replace(example, message=truncate_text(example.message, _MAX_MESSAGE_LENGTH))
    column_names = get_workspace().settings.column_names
    return summarize_example(example, _MAX_LISTED_VALUES, column_names=column_names) or "(empty)"


def _describe_edit(run: Run, edit: Edit) -> str:
    if edit.action == "ban":
        return f"Banned {quote_text(edit.term)}"
    summary = _format_example(edit.example or run.training.get_example(edit.row))
    # `quote_text` alone would cut the middle, as for a name.
    example_text = quote_text(truncate_text(summary, MAX_NAME_LENGTH))
    class_name = quote_text(run.model.settings.class_names.get(edit.label, edit.label))
    descriptions = {
        "teach": f"Taught {example_text} as {class_name}",
        "relabel": f"Relabelled {example_text} as {class_name}",
        "drop": f"Dropped {example_text}",
    }
    is_blocked = edit in run.training.edited_split.blocked_edits
    return descriptions[edit.action] + (" (on hold: this split tests that row)" if is_blocked else "")
