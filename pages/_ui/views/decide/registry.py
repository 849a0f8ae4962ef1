"""The views of the Decide page, in display order. A page has at most five."""

from collections.abc import Callable
from dataclasses import dataclass

from nbcore.training.run import Run
from pages._ui.views.decide.automate import render_automate_view
from pages._ui.views.decide.baselines import render_baselines_view
from pages._ui.views.decide.next_steps import render_next_steps_view
from pages._ui.views.decide.percentages import render_percentages_view
from pages._ui.views.decide.slices import render_slices_view


@dataclass(frozen=True)
class DecideView:
    """A view. `render` gets a run that has test rows, and starts with `render_headline(question, answer)`."""

    render: Callable[[Run], None]
    needs_training_rows: bool = False


VIEWS = {
    "Automate": DecideView(render_automate_view),
    "Percentages": DecideView(render_percentages_view),
    "For whom": DecideView(render_slices_view),
    "Other models": DecideView(render_baselines_view, needs_training_rows=True),
    "Next steps": DecideView(render_next_steps_view, needs_training_rows=True),
}


def list_view_names(run: Run) -> list[str]:
    """Return the keys of VIEWS that `run` has the rows for."""
    return [name for name, view in VIEWS.items() if run.has_training_rows or not view.needs_training_rows]
