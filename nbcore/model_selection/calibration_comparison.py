"""The test results of a model without and with calibration."""

from dataclasses import dataclass
from functools import cached_property

from nbcore.metrics.calibration import CalibrationCurve
from nbcore.training.cache import Cache, cached_query
from nbcore.training.calibration import get_calibrated_run
from nbcore.training.run import Run


@dataclass(frozen=True, eq=False)
class CalibrationComparison:
    """`runs` holds the textbook run, and then the calibrated run."""

    runs: tuple[Run, Run]

    @cached_property
    def curves(self) -> list[CalibrationCurve]:
        """For each of `runs`, the calibration curve of the most probable class of each test row."""
        return [
            CalibrationCurve.from_posteriors(run.test_posterior, run.training.test_labels, None) for run in self.runs
        ]


def compare_calibration(cache: Cache, run: Run) -> CalibrationComparison | None:
    """Pair `run` with its counterpart, or return None if that would need training rows that `run` lacks."""
    if run.model.calibration:
        return CalibrationComparison((cache.query(_remove_calibration, run), run))
    return CalibrationComparison((run, get_calibrated_run(cache, run))) if run.has_training_rows else None


@cached_query
def _remove_calibration(run: Run) -> Run:
    return Run(run.training, run.model.with_settings(run.model.settings.with_changes(calibrate=False, max_error=None)))
