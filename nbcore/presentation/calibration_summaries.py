"""Summaries of a calibration curve."""

from nbcore.formatting.numbers import format_number
from nbcore.formatting.strings import format_count
from nbcore.metrics.calibration import CalibrationCurve, CalibrationOutcome
from nbcore.model_selection.calibration_comparison import CalibrationComparison

# A smaller expected error count is reported as negligible, and is not used as a divisor.
_MIN_EXPECTED_ERROR_COUNT = 0.1
_OUTCOME_PREFIXES = {
    CalibrationOutcome.OVERCONFIDENT: "It is overconfident:",
    CalibrationOutcome.UNDERCONFIDENT: "It is too modest:",
    CalibrationOutcome.OVERCONFIDENT_ABOVE_THRESHOLD: "It is overconfident only when it is surest: in all,",
    CalibrationOutcome.CALIBRATED: "This test shows no overconfidence beyond luck:",
}


def describe_calibration(curve: CalibrationCurve) -> str:
    """Compare the expected and observed error counts over all predictions in `curve`."""
    test = curve.overall_test
    detail = (
        f"its probabilities promise {_format_expected_errors(test.expected_error_count)} in "
        f"{format_count(test.prediction_count, 'answer')}, and it made {test.error_count:,}"
    )
    if test.is_overconfident and test.expected_error_count >= _MIN_EXPECTED_ERROR_COUNT:
        detail += f", {format_number(test.error_count / test.expected_error_count, digits=2)} times as many"
    return f"{_OUTCOME_PREFIXES[curve.outcome]} {detail}."


def describe_confident_predictions(curve: CalibrationCurve) -> str:
    """Compare the expected and observed error counts at or above `curve.confidence_threshold`."""
    test = curve.confident_test
    if not test.prediction_count:
        return f"It was never {curve.confidence_threshold:.0%} sure."
    return (
        f"It was at least {curve.confidence_threshold:.0%} sure of {format_count(test.prediction_count, 'answer')}. "
        f"That promises {_format_expected_errors(test.expected_error_count)} among them, "
        f"and it made {test.error_count:,}."
    )


def describe_calibration_effect(comparison: CalibrationComparison, *, is_calibrated: bool) -> str:
    """Compare the expected and observed error counts on the side of `comparison` that is not in use."""
    test = comparison.curves[not is_calibrated].overall_test
    return (
        f"{'Uncorrected' if is_calibrated else 'Corrected'}, they promise "
        f"{_format_expected_errors(test.expected_error_count)}, and it makes {test.error_count:,}."
    )


def format_confident_errors(curve: CalibrationCurve) -> str:
    """Format the errors among the predictions at or above `curve.confidence_threshold`."""
    test = curve.confident_test
    return f"{test.error_count:,} of {test.prediction_count:,}" if test.prediction_count else "never that sure"


def _format_expected_errors(expected_count: float) -> str:
    if expected_count < _MIN_EXPECTED_ERROR_COUNT:
        return "almost no mistakes"
    count_text = format_number(expected_count, digits=2)
    return f"about {count_text} {'mistake' if count_text == '1' else 'mistakes'}"
