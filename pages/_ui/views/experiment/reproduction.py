"""The Python script and the shell command that reproduce the current run."""

import streamlit as st

from nbcore.export.reproduction import SETTINGS_FILE, generate_python_script, generate_shell_command
from nbcore.formatting.numbers import format_percent
from nbcore.formatting.strings import format_count
from nbcore.training.run import Run
from pages._ui.session.workspace import get_workspace
from pages._ui.views.experiment.controls import HeadlineRenderer
from pages._ui.widgets.markup import render_alert, render_caption, render_heading

# Longer code blocks get a fixed height and scroll.
_MAX_UNSCROLLED_SCRIPT_LINES = 16
_MAX_UNSCROLLED_JSON_LENGTH = 300


def render_reproduction_view(run: Run, set_headline: HeadlineRenderer) -> None:
    """Render the script, the command and download buttons for the files that they read."""
    workspace = get_workspace()
    file_name = f"{workspace.sample}.csv" if workspace.sample else workspace.study.name
    metrics = run.evaluation
    accuracy_clause = f" and gets the same {format_percent(metrics.accuracy)}" if metrics.row_count else ""
    set_headline("How do I get this result again?", f"This script trains the same model{accuracy_clause}.")

    script = generate_python_script(file_name, workspace.settings, workspace.edits)
    is_long_script = script.count("\n") > _MAX_UNSCROLLED_SCRIPT_LINES
    st.code(script, "python", wrap_lines=True, height=380 if is_long_script else "content")

    shell_command = generate_shell_command(file_name, workspace.settings, workspace.edits)
    render_heading("On the command line")
    st.code(shell_command.command, "bash", wrap_lines=True)
    if shell_command.omitted_edit_count:
        render_alert(
            f"The command leaves out your {format_count(shell_command.omitted_edit_count, 'edit')} to the training "
            "rows, so its score may differ. "
            "To include them, use the script, or choose Save my work and evaluate that file instead.",
            "warning",
        )
    settings_json = shell_command.settings_file_content
    if settings_json:
        render_caption(f"It reads the other settings from {SETTINGS_FILE}:")
        is_long_json = len(settings_json) > _MAX_UNSCROLLED_JSON_LENGTH
        st.code(settings_json, "json", wrap_lines=True, height=240 if is_long_json else "content")

    with st.container(horizontal=True):
        st.download_button("Download the script", script, file_name="reproduce.py", on_click="ignore")
        if settings_json:
            st.download_button(f"Download {SETTINGS_FILE}", settings_json, file_name=SETTINGS_FILE, on_click="ignore")
        if workspace.sample and isinstance(data := workspace.study.source, bytes):
            st.download_button(f"Download {file_name}", lambda: data, file_name=file_name, on_click="ignore")
    render_caption("Run either in the folder that holds the data file. The command is quoted for bash and zsh.")
