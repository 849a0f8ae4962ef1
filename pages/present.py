"""Present page: slides generated from the current dataset and settings."""

from pathlib import Path

import streamlit as st

from nbcore.export.slides import create_slide_builders
from pages._ui.session.url_sync import build_join_url
from pages._ui.views.present.content import get_report_content
from pages._ui.views.present.editor import apply_linked_preset, render_editor_button
from pages._ui.views.present.join_slide import JOIN_TOPIC, render_join_slide
from pages._ui.views.present.slides import render_slide, render_slide_controls

st.html(Path(__file__).parent / "_ui" / "views" / "present" / "style.css")
apply_linked_preset()
report_content = get_report_content()
slide_builders = create_slide_builders(report_content)
join_url = build_join_url()
topic, viewport_scale = render_slide_controls(report_content, [*slide_builders, *([JOIN_TOPIC] if join_url else [])])
if join_url and topic == JOIN_TOPIC:
    render_join_slide(join_url)
else:
    render_editor_button(topic)
    with st.spinner("Preparing the slide"):
        slide = slide_builders[topic]()
    render_slide(report_content, topic, slide, viewport_scale)
