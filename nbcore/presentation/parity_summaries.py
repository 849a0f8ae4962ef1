"""Summaries of the comparison with scikit-learn."""

from nbcore.diagnostics.sklearn_parity import DifferenceCause, ParityDifference, SklearnParityResult
from nbcore.formatting.numbers import format_number, format_percent
from nbcore.formatting.strings import format_count


def describe_parity(result: SklearnParityResult) -> str:
    """Return whether scikit-learn's probabilities match, and both accuracies if the results differ."""
    if result.is_equivalent:
        rows_text = format_count(result.row_count, "row")
        return f"scikit-learn agrees: on {rows_text}, every probability matches to nine decimals."
    sklearn_accuracy = format_percent(result.sklearn_correct_count / result.row_count)
    accuracy = format_percent(result.correct_count / result.row_count)
    comparison = f"scikit-learn gets {sklearn_accuracy} right and we get {accuracy}"
    if result.probabilities_match:
        return f"{comparison}, though the probabilities that it gives match."
    max_difference = format_number(100 * result.max_difference, digits=2)
    return f"{comparison}; probabilities differ by up to {max_difference} points."


def describe_parity_difference(difference: ParityDifference) -> str:
    """Return the explanation of `difference.cause`."""
    count = difference.affected_count
    match difference.cause:
        case DifferenceCause.CALIBRATION:
            return "scikit-learn has no such calibration, so this check is of the textbook model that lies beneath it."
        case DifferenceCause.VARIANCE_FLOOR:
            return (
                f"The variance floor widens {format_count(count, 'bell')} here. scikit-learn has no floor for each "
                "column: it keeps a narrow bell narrow, and cannot score one with no spread."
            )
        case DifferenceCause.CLASS_WITHOUT_VALUES:
            return (
                "A class has no value in a number column. We give it the column's overall bell; scikit-learn has none."
            )
        case DifferenceCause.ZERO_ALPHA:
            return (
                "At alpha 0 a zero count makes a class impossible. We say so; scikit-learn's arithmetic can give NaN."
            )
        case DifferenceCause.NAN_POSTERIORS:
            return f"scikit-learn gives NaN for {format_count(count, 'row')}, counted here as wrong."
        case DifferenceCause.THRESHOLD:
            return "Our verdicts follow your threshold; scikit-learn always picks the likeliest class."
        case DifferenceCause.TIES:
            return f"A tie goes to the first class here; rounding sends {count:,} of them elsewhere in scikit-learn."
        case DifferenceCause.CONSTANT_COLUMN:
            return "A number column with no spread says nothing, so both leave it out."
        case DifferenceCause.MISSING_VALUES:
            return "scikit-learn refuses empty cells and unseen categories. For both, such a cell gives no term."
