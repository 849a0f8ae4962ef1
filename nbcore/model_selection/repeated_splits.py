"""Test accuracy over repeated train/test splits."""

from nbcore.data.edits import Edit
from nbcore.io.reader import ProgressCallback
from nbcore.settings import Settings
from nbcore.training.cache import Dependencies, cached_query
from nbcore.training.protocol import StudyProtocol
from nbcore.training.run import Run

# The number of array elements that can be processed in about one second.
_CELL_BUDGET = 60_000_000
# Fitting a calibration costs about this many passes over the rows.
_CALIBRATION_PASSES = 50


def _get_split_dependencies(
    study: StudyProtocol, settings: Settings, edits: tuple[Edit, ...], *_: object
) -> Dependencies:
    # Every split replaces `settings.seed`.
    return study.get_dataset(settings), settings.with_changes(seed=0), edits


@cached_query(depends_on=_get_split_dependencies)
def compute_accuracy_by_seed(
    study: StudyProtocol, settings: Settings, edits: tuple[Edit, ...], progress: ProgressCallback | None = None
) -> dict[int, float]:
    """Return the test accuracy for split seeds 0, 1, 2, and so on. Larger datasets use fewer seeds."""
    fork = study.fork()
    # The review rule affects no accuracy, and selecting it would slow every split.
    settings = settings.with_changes(max_error=None)
    pass_count = _CALIBRATION_PASSES if settings.calibrate else 1
    seed_count = choose_repeat_count(fork.run(settings, edits), min_count=8, max_count=40, passes_per_repeat=pass_count)
    accuracy_by_seed = {}
    for seed in range(seed_count):
        if progress:
            progress(seed / seed_count, f"Trying split {seed + 1} of {seed_count}")
        # A fork for each seed frees its counts before the next are built.
        if (metrics := fork.fork().run(settings.with_changes(seed=seed), edits).evaluation).row_count:
            accuracy_by_seed[seed] = metrics.accuracy
    return accuracy_by_seed


def choose_repeat_count(run: Run, *, min_count: int, max_count: int, passes_per_repeat: int) -> int:
    """Return the number of repeats that fits `_CELL_BUDGET`, clamped to [`min_count`, `max_count`].

    Each repeat makes `passes_per_repeat` passes over the rows and the term counts of `run`.
    """
    encoded = run.training.encoded
    term_counts = run.model.counts.term_counts
    cell_count = encoded.row_count * (len(encoded.kinds) + len(run.model.classes))
    if encoded.term_lists and term_counts:
        cell_count += len(encoded.term_lists.rows.ids) + term_counts.counts.size
    return min(max(_CELL_BUDGET // (passes_per_repeat * cell_count), min_count), max_count)
