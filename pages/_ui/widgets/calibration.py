"""Controls that offer and adopt the calibration."""

import streamlit as st

from nbcore.inspection.explanation import Explanation
from nbcore.presentation.corrections import describe_calibrated_alternative, describe_retained_calibration
from nbcore.presentation.glossary import GLOSSARY
from nbcore.training.calibration import get_calibrated_run
from nbcore.training.pretrained_study import PretrainedStudy
from pages._ui.session.workspace import get_workspace, update_settings
from pages._ui.widgets.bindings import bind_setting
from pages._ui.widgets.markup import render_caption, render_paragraph

_TOGGLE_LABEL = "Corrected percentages"
CALIBRATION_HINT = f"The switch is “{_TOGGLE_LABEL}”, in the sidebar."


def render_calibration_offer(explanation: Explanation) -> None:
    """Render the calibrated probability and a button to adopt it, if that of `explanation` is overconfident.

    This may fit a calibration, so call it last, inside a container that was created earlier.
    """
    workspace = get_workspace()
    run = workspace.run
    if explanation.model.calibration or not (run and run.has_training_rows):
        return
    calibrated = explanation.recompute_with_model(get_calibrated_run(workspace.study.cache, run).model)
    if description := describe_calibrated_alternative(explanation, calibrated):
        with st.container(horizontal=True, vertical_alignment="center", key="calibration_offer"):
            render_paragraph(description)
            st.button(
                "Correct the percentages",
                help=GLOSSARY["Calibration"],
                on_click=update_settings,
                kwargs={"calibrate": True},
            )


def render_calibration_toggle() -> None:
    """Render the toggle of the `calibrate` setting, unless the model has neither training rows nor a calibration."""
    workspace = get_workspace()
    study = workspace.study
    is_pretrained = isinstance(study, PretrainedStudy)
    if isinstance(study, PretrainedStudy) and study.pretrained_model.calibration is None:
        return
    st.toggle(_TOGGLE_LABEL, help=GLOSSARY["Calibration"], **bind_setting("calibrate"))
    calibration = workspace.model.calibration
    if is_pretrained and calibration and calibration.alpha != workspace.settings.alpha:
        render_caption(describe_retained_calibration(calibration))
