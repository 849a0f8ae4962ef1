"""The notices that show an adopted review rule outside the Decide page."""

import streamlit as st

from nbcore.formatting.numbers import format_exact_percent
from nbcore.inspection.explanation import Explanation
from nbcore.model.classifier import Model
from nbcore.presentation.automation_summaries import describe_referral
from pages._ui.session.workspace import update_settings
from pages._ui.widgets.markup import render_alert, render_caption


def render_referral_notice(explanation: Explanation) -> None:
    """Render an alert if the explained row needs review."""
    if referral := describe_referral(explanation.model, explanation.scores):
        render_alert(referral, "warning")


def render_review_rule_status(model: Model) -> None:
    """Render the `max_error` setting, if it is set, with a button that removes it."""
    if (max_error := model.settings.max_error) is not None:
        render_caption(f"Unsure answers go to a person, to keep mistakes to {format_exact_percent(max_error)}.")
        st.button("Remove the cut-off", on_click=lambda: update_settings(max_error=None), type="tertiary")
