"""Typed page state: one dataclass instance per class, stored in the workspace."""

from pages._ui.session.workspace import get_workspace


def get_page_state[State](state_class: type[State]) -> State:
    """Return the workspace's instance of `state_class`, a dataclass whose fields all have defaults.

    The instance survives page changes. It is discarded when the dataset, its rows or its feature kinds change,
    unless `apply_settings` is called with the class in `retained_states`. A class that sets
    `survives_column_changes` is retained when only the feature kinds change.
    """
    page_states = get_workspace().page_states
    if state_class not in page_states:
        page_states[state_class] = state_class()
    return page_states[state_class]
