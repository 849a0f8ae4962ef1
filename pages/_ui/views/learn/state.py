"""The state of the Learn page."""

from dataclasses import dataclass, field

from nbcore.datasets import FOUR_MESSAGE_ROWS
from pages._ui.session.tab_state import get_tab_state

FIRST_LESSON_ID = "1"
_STATE_KEY = "learn_state"

# Clicked button ids, keyed by a random id that the browser creates each time it mounts a component.
type ClickLog = dict[float, list[str]]


@dataclass
class LearnState:
    """The user's progress and edits in the tutorial."""

    # The lesson or section at which the page resumes.
    lesson_id: str = FIRST_LESSON_ID
    # The selected option index, by lesson id.
    quiz_answers: dict[str, int] = field(default_factory=dict)
    # The editable (label, message) rows of the bag-of-words chapter.
    training_messages: list[tuple[str, str]] = field(default_factory=lambda: list(FOUR_MESSAGE_ROWS))
    # By component key.
    click_logs: dict[str, ClickLog] = field(default_factory=dict)
    # The number of evidence rows in the calculator, by mode key.
    evidence_counts: dict[str, int] = field(default_factory=dict)

    def restore_training_messages(self) -> None:
        """Discard the edits to `training_messages`."""
        self.training_messages = list(FOUR_MESSAGE_ROWS)


def get_learn_state() -> LearnState:
    """Return the tab's state. Unlike that of `get_page_state`, it survives a change of dataset."""
    return get_tab_state().setdefault(_STATE_KEY, LearnState())
