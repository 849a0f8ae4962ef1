"""The parity check of the model's probabilities against scikit-learn's."""

import streamlit as st

from nbcore.diagnostics.sklearn_parity import check_sklearn_parity
from nbcore.formatting.numbers import format_number, format_percent
from nbcore.formatting.strings import format_list, get_row_noun
from nbcore.presentation.parity_summaries import describe_parity, describe_parity_difference
from nbcore.training.run import Run
from pages._ui.session.workspace import get_workspace
from pages._ui.views.experiment.controls import HeadlineRenderer
from pages._ui.widgets.markup import render_alert, render_heading, render_metric_cards, render_paragraph

_QUESTION = "Does scikit-learn get the same answers?"


def render_sklearn_parity_view(run: Run, set_headline: HeadlineRenderer) -> None:
    """Render both accuracies, the largest probability difference and the intentional differences."""
    set_headline(_QUESTION, "scikit-learn is learning from the same rows.")
    with st.spinner("Training scikit-learn", show_time=True):
        parity = get_workspace().study.cache.query(check_sklearn_parity, run)
    set_headline(_QUESTION, describe_parity(parity))
    split_name = "test" if parity.uses_test_rows else "training"

    def build_accuracy_card(title: str, correct_count: int) -> tuple[str, str, str]:
        caption = f"{correct_count:,} of {parity.row_count:,} {split_name} {get_row_noun(run.model.kinds)}s right"
        return title, format_percent(correct_count / parity.row_count, 2), caption

    render_metric_cards(
        [
            build_accuracy_card("Before calibration" if run.model.calibration else "This model", parity.correct_count),
            build_accuracy_card("scikit-learn", parity.sklearn_correct_count),
            ("Largest difference", format_number(parity.max_difference, 2), "in any probability, from 0 to 1"),
        ]
    )
    if parity.estimator_names:
        description = (
            f"scikit-learn's {format_list(parity.estimator_names)} just learnt from the same training rows, "
            "cut into the same terms, with your settings."
        )
        if len(parity.estimator_names) > 1:
            description += " Their log likelihoods are added, as it has no one model for mixed columns."
        render_paragraph(description)
    if parity.reasons:
        render_heading("Where the two differ on purpose")
    for reason in parity.reasons:
        render_alert(describe_parity_difference(reason))
