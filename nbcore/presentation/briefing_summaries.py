"""Headlines that only the briefing uses: each gives the answer first, with few figures."""

from nbcore.formatting.numbers import format_percent
from nbcore.formatting.strings import format_count, format_quoted_list, get_row_noun, quote_text
from nbcore.metrics.calibration import CalibrationCurve, CalibrationOutcome
from nbcore.presentation.deck_naming import format_label_subject
from nbcore.training.run import Run

_MAX_NAMED_CLASSES = 3
_CALIBRATION_ANSWERS = {
    CalibrationOutcome.OVERCONFIDENT: "No, it is too sure of itself",
    CalibrationOutcome.UNDERCONFIDENT: "It does better than it claims",
    CalibrationOutcome.OVERCONFIDENT_ABOVE_THRESHOLD: "Yes, except when it is surest",
    CalibrationOutcome.CALIBRATED: "Yes, as far as this test can tell",
}


def summarize_purpose_and_accuracy(run: Run) -> str:
    """State what the model predicts and its test accuracy, and whether that is below the baseline's."""
    model = run.model
    row_noun = get_row_noun(model.kinds)
    subject = format_label_subject(model)
    if len(model.classes) <= _MAX_NAMED_CLASSES:
        options = format_quoted_list(model.display_names, conjunction="or")
    else:
        options = f"one of {len(model.classes):,} classes"
    purpose = f"predicts {quote_text(subject)} for each" if subject else "sorts each"
    purpose += f" {row_noun} ({options})" if subject else f" {row_noun} into {options}"
    accuracy = run.evaluation.accuracy
    remark = ": below the score to beat" if accuracy < run.baseline[1].accuracy else ""
    return f"The model {purpose}, and is right {format_percent(accuracy)} of the time{remark}."


def describe_baseline_shortfall(run: Run) -> str:
    """Compare the test accuracy with that of the majority class, for a `run` that is not significantly above it."""
    model, metrics = run.model, run.evaluation
    majority_class, baseline = run.baseline
    relation = "below" if metrics.accuracy < baseline.accuracy else "not clearly above"
    sentence = (
        f"Its accuracy is {relation} that of always guessing {quote_text(model.display_names[majority_class])}: "
        f"{format_percent(metrics.accuracy)} against {format_percent(baseline.accuracy)}."
    )
    minority_class = 1 - majority_class
    if len(model.classes) == 2 and metrics.true_positives[minority_class]:
        sentence += (
            f" But it catches {metrics.true_positives[minority_class]:,} of the {metrics.support[minority_class]:,} "
            f"{quote_text(model.display_names[minority_class])}, and guessing catches none."
        )
    return sentence


def describe_error_gap(curve: CalibrationCurve) -> str:
    """Return a clause with the observed and the expected error count of `curve`."""
    test = curve.overall_test
    expected_text = f"about {test.expected_error_count:,.0f}" if test.expected_error_count >= 1 else "less than one"
    return f"it made {format_count(test.error_count, 'mistake')} where its percentages promised {expected_text}"


def summarize_calibration_answer(curve: CalibrationCurve) -> str:
    """Answer whether the probabilities in `curve` match the observed errors."""
    return f"{_CALIBRATION_ANSWERS[curve.outcome]}: {describe_error_gap(curve)}."


def describe_confident_errors(curve: CalibrationCurve) -> str:
    """State the error count at or above `curve.confidence_threshold`, or return "" if no prediction reaches it."""
    test = curve.confident_test
    if not test.prediction_count:
        return ""
    return (
        f"It was at least {curve.confidence_threshold:.0%} sure of {format_count(test.prediction_count, 'answer')}, "
        f"and got {test.error_count:,} of them wrong."
    )
