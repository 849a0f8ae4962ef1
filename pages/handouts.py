"""Hand-outs page: HTML report, slides, live demo, workbook and shareable URL."""

from pathlib import Path

import streamlit as st

from pages._ui.session.workspace import get_workspace
from pages._ui.views.handouts.panels import render_downloads, render_redaction_toggle, render_url_panel
from pages._ui.widgets.markup import render_headline

render_headline("What can I leave behind?", "A report to read, slides to show, a demo to try, a workbook or a link.")
downloads_column, contents_column = st.columns([10, 11], border=True)
with contents_column:
    report_content = render_redaction_toggle()
with downloads_column:
    render_downloads(report_content, Path(get_workspace().title).stem or "model")
with st.container(border=True, gap="xsmall"):
    render_url_panel()
