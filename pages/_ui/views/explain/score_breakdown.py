"""The factors of the joint score for two classes: one at a time, or as a table with running totals."""

from functools import partial

import streamlit as st
from markupsafe import Markup

from nbcore.inspection.explanation import Explanation
from nbcore.presentation.glossary import GLOSSARY
from nbcore.presentation.score_breakdown import build_score_breakdown_rows, build_score_breakdown_table
from pages._ui.session.page_state import get_page_state
from pages._ui.views.explain.state import ExplainPageState
from pages._ui.widgets.bindings import bind_field
from pages._ui.widgets.explanation import render_stepper
from pages._ui.widgets.markup import build_class_pair_html, render_caption, render_table
from pages._ui.widgets.row_table import render_table_downloads

_MAX_DISPLAYED_CONTRIBUTIONS = 150
# With more classes than this, the download has only the two displayed classes.
_MAX_DOWNLOAD_CLASSES = 10


def render_score_steps(explanation: Explanation, contrast_class: int) -> None:
    """Render the stepper or the table, for the predicted class and the class with index `contrast_class`."""
    state = get_page_state(ExplainPageState)
    ranked_classes = explanation.ranked_classes
    class_pair = (ranked_classes[0], contrast_class)
    options_row = st.container(horizontal=True, vertical_alignment="center")
    if not options_row.toggle("All steps as a receipt", **bind_field(state, "shows_receipt")):
        render_stepper(explanation, "stepper", contrast_class=contrast_class)
        return
    with options_row:
        use_logs = st.toggle(
            "As logarithms", help="Logarithms add where probabilities multiply.", **bind_field(state, "uses_logs")
        )
        normalize = st.toggle("Normaliser", help=GLOSSARY["Normaliser"], **bind_field(state, "shows_normalizer"))
    _render_score_table(explanation, class_pair, use_logs=use_logs, normalize=normalize)
    download_classes = class_pair if len(ranked_classes) > _MAX_DOWNLOAD_CLASSES else ranked_classes
    render_table_downloads("receipt", partial(build_score_breakdown_table, explanation, download_classes))


def _render_score_table(
    explanation: Explanation, class_pair: tuple[int, int], *, use_logs: bool, normalize: bool
) -> None:
    _, *rows = build_score_breakdown_rows(
        explanation, class_pair, use_logs=use_logs, normalize=normalize, max_terms=_MAX_DISPLAYED_CONTRIBUTIONS
    )
    operator, heading = ("+", "Log → running sum") if use_logs else ("×", "Factor → running product")
    template = Markup('<span>{} {}</span> <span>→ {}</span><br><small class="nb-caption">{}</small>')

    def build_cell(formula: str, factor: str, total: str) -> str:
        if not factor:
            return Markup("<b>{}</b>").format(total)
        return template.format(operator, factor, total, f"ln of {formula}" if use_logs and formula else formula)

    # After its name, each row has three cells per class.
    body = [[name, build_cell(*cells[:3]), build_cell(*cells[3:])] for name, *cells in rows]
    with st.container(key="receipt"):
        render_table([heading, *build_class_pair_html(explanation.model, class_pair)], body, height=None)
    if not normalize:
        render_caption("A joint score is not a confidence. Only its size beside the other classes' scores matters.")
