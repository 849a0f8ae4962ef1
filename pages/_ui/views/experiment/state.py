"""State of the Experiment page."""

from dataclasses import dataclass

from nbcore.data.edits import Edit
from nbcore.model_selection.search.result import SearchResult
from nbcore.model_selection.search.runner import HyperparameterSearch
from nbcore.model_selection.search.trial import SearchMetric


@dataclass
class ExperimentState:
    """The user's selections and the search's progress. None in a selection stands for its default."""

    view: str | None = None
    prior_shift_class: int | None = None
    snapshot_name: str | None = None
    search_metric: SearchMetric = "accuracy"
    is_search_requested: bool = False
    # A search that has started, until the next script run builds its result.
    pending_search: HyperparameterSearch | None = None
    search_result: SearchResult | None = None
    # The edits that `search_result` was computed with.
    search_edits: tuple[Edit, ...] = ()
