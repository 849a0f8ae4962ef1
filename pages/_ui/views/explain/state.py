"""State of the Explain page: widget values, masked words and the navigation history."""

from dataclasses import dataclass, field, replace

from nbcore.data.example import Example
from pages._ui.session.current_example import get_current_example, set_current_example
from pages._ui.session.navigation import NavigationState
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import get_workspace


@dataclass
class ExplainPageState:
    """Widget values of the Explain page. None selects the widget's default."""

    view: str | None = None
    # Contrast class index by (predicted class index, dataset row index or None).
    contrast_classes: dict[tuple[int, int | None], int] = field(default_factory=dict)
    uses_number_inputs: bool = False
    form_history: FormHistory | None = None
    extra_columns: list[str] = field(default_factory=list)
    uses_logs: bool = False
    shows_normalizer: bool = True
    shows_receipt: bool = False
    training_rows_topic: str | None = None
    selected_word: str | None = None
    selected_term: str | None = None
    # One-based page number of the training row list, by term id.
    term_page_numbers: dict[int, int] = field(default_factory=dict)
    added_example_class: int | None = None
    # `masked_words` applies only while the current message equals `masked_message`.
    masked_message: str = ""
    masked_words: list[str] = field(default_factory=list)
    previous: HistoryEntry | None = None


@dataclass(frozen=True)
class FormHistory:
    """The example before the form changed it, and each column's last known value.

    It applies only while the current example has the values `current_values`.
    """

    original: Example
    original_row_index: int | None
    known_values: dict[str, float | str]
    current_values: dict[str, float | str | None]


@dataclass(frozen=True)
class HistoryEntry:
    """What the Back button restores. `state.previous` links to the preceding entry."""

    example: Example
    row_index: int | None
    return_page: str | None
    state: ExplainPageState


def get_masked_words() -> list[str]:
    """Return the words excluded from the explanation of the current message."""
    state = get_page_state(ExplainPageState)
    return state.masked_words if state.masked_message == get_current_example().message else []


def set_masked_words(words: list[str]) -> None:
    """Exclude `words` from the explanation until the message changes."""
    state = get_page_state(ExplainPageState)
    state.masked_message = get_current_example().message
    state.masked_words = words


def toggle_word_mask(word: str) -> None:
    """Mask `word` in the current message, or unmask it if it is masked."""
    masked_words = get_masked_words()
    other_words = [other for other in masked_words if other != word]
    set_masked_words(other_words if word in masked_words else [*other_words, word])


def open_training_row(example: Example, row_index: int) -> None:
    """Push the current example onto the history, and show training row `row_index` in the default view."""
    state = get_page_state(ExplainPageState)
    state.previous = HistoryEntry(
        example=get_current_example(),
        row_index=get_workspace().example_row,
        return_page=get_page_state(NavigationState).return_page,
        state=replace(
            state, contrast_classes=dict(state.contrast_classes), term_page_numbers=dict(state.term_page_numbers)
        ),
    )
    state.view = None
    set_current_example(example, row_index)


def restore_history_entry(entry: HistoryEntry) -> None:
    """Restore the example and the widget values of `entry`."""
    get_workspace().page_states[ExplainPageState] = entry.state
    get_page_state(NavigationState).return_page = entry.return_page
    set_current_example(entry.example, entry.row_index)
