"""Panels of the Save page: the model file, the project file and the usage snippets."""

import streamlit as st

from nbcore.data.briefing import BriefingEdits
from nbcore.formatting.strings import format_count, format_list, get_row_noun
from nbcore.model.classifier import Model
from nbcore.persistence.archive import MODEL_FILE_SUFFIX
from nbcore.persistence.model_file import serialize_model
from nbcore.persistence.project_file import serialize_project
from nbcore.training.project import Project
from nbcore.training.project_test_file import train_on_all_rows
from pages._ui.session.page_state import get_page_state
from pages._ui.views.keep.state import SavePageState
from pages._ui.widgets.bindings import bind_field, render_view_selector
from pages._ui.widgets.markup import render_alert, render_heading, render_paragraph


def render_model_panel(project: Project, file_stem: str) -> None:
    """Render the contents and the download of the model file, optionally retrained on all rows."""
    model, run = project.model, project.run
    row_noun = get_row_noun(model.kinds)
    contents = ["your settings"]
    if model.text_likelihood:
        term_count = int((model.text_likelihood.term_counts.total_counts > 0).sum())
        contents.append(f"{format_count(term_count, 'word')} with their counts")
    if column_count := sum(kind != "text" for kind in model.kinds.values()):
        contents.append(f"a summary of {format_count(column_count, 'column')} for each class")
    disclosed_data = (
        "their words, even names and phone numbers" if model.text_likelihood else "their categories and averages"
    )
    render_heading("The model alone")
    render_paragraph(f"To use on new {row_noun}s, or to hand on. It holds {format_list(contents)}.")
    render_alert(f"It holds no {row_noun}s, but it does hold {disclosed_data}.")
    test_row_count = run.evaluation.row_count if run and run.has_training_rows else 0
    trains_on_test_rows = test_row_count and st.checkbox(
        f"Also train on the {test_row_count:,} test {row_noun}s",
        **bind_field(get_page_state(SavePageState), "trains_on_test_rows"),
    )
    st.download_button(
        "Download the model",
        lambda: serialize_model(train_on_all_rows(project) if trains_on_test_rows else project.model),
        file_name=_get_model_file_name(file_stem),
        type="primary",
        on_click="ignore",
    )


def render_project_panel(project: Project, file_stem: str) -> None:
    """Render the contents and the download of the project file."""
    has_data = project.run is not None
    contents = ["the model", "the data", "your settings"] if has_data else ["the model", "your settings"]
    if project.settings.test_file is not None:
        contents.append("the test file")
    if project.edits:
        contents.append(format_count(len(project.edits), "edit"))
    if project.snapshots:
        contents.append(format_count(len(project.snapshots), "pinned run"))
    if project.slide_example:
        contents.append("the deck’s example")
    if project.briefing != BriefingEdits():
        contents.append("your changes to the deck")
    render_heading("All of your work")
    contents_text = format_list(contents, len(contents))
    render_paragraph(f"To carry on tomorrow, just where you left off. It holds {contents_text}.")
    if has_data:
        render_alert("It holds your data, every row and column. Share it only as you would share the data.", "warning")
    else:
        render_alert("It holds the examples that you typed, and no other data.")
    file_name = _get_project_file_name(file_stem)
    st.download_button("Save my work", lambda: serialize_project(project), file_name=file_name, on_click="ignore")


def render_usage_snippets(model: Model, file_stem: str) -> None:
    """Render shell commands or Python code that use the downloaded files."""
    model_file = _get_model_file_name(file_stem)
    render_paragraph("To open either file again, upload it on the Data page. It works outside the dashboard too:")
    if render_view_selector(get_page_state(SavePageState), ["Command line", "Python"]) == "Python":
        example_code = '"Claim your free prize"' if get_row_noun(model.kinds) == "message" else "new_rows.iloc[0]"
        lines = [
            "from nbcore import NaiveBayes",
            f'model = NaiveBayes.load("{model_file}")',
            "model.predict_proba(new_rows)",
            f"model.explain({example_code})",
        ]
        st.code("\n".join(lines), language="python", wrap_lines=True)
        return
    comments_by_command = {
        f"nbexplain {_get_project_file_name(file_stem)}": "open the dashboard on it",
        f"nbexplain predict {model_file} new.csv -o scored.csv": "score a file of any size",
        f"nbexplain train {model_file} more.csv -o bigger{MODEL_FILE_SUFFIX}": "add labelled rows",
    }
    if model.counts.origin:
        # An imported model takes no more rows.
        comments_by_command.popitem()
    width = max(map(len, comments_by_command))
    lines = [f"{command:{width}}  # {comment}" for command, comment in comments_by_command.items()]
    st.code("\n".join(lines), language="bash", wrap_lines=True)


def _get_model_file_name(file_stem: str) -> str:
    return f"{file_stem}{MODEL_FILE_SUFFIX}"


def _get_project_file_name(file_stem: str) -> str:
    return f"{file_stem}-work{MODEL_FILE_SUFFIX}"
