"""Summaries of a comparison between two runs."""

from nbcore.formatting.numbers import format_number, format_percent
from nbcore.formatting.strings import format_count, get_row_noun
from nbcore.model_selection.comparison import RunComparison

_MIN_DISPLAYED_P_VALUE = 0.0001


def describe_comparison(comparison: RunComparison) -> str:
    """Return the numbers of corrected and regressed test rows, or the reason that the runs are not comparable."""
    before = comparison.before.evaluation
    after = comparison.after.evaluation
    row_noun = f"test {get_row_noun(comparison.after.model.kinds)}"
    if not (before.row_count and after.row_count):
        return f"One of these runs has no {row_noun}s, so their scores cannot be compared."
    if not comparison.is_paired:
        return (
            f"{format_percent(before.accuracy)} then and {format_percent(after.accuracy)} now, "
            f"but on different {row_noun}s."
        )
    corrected_count = len(comparison.corrected_indices)
    regressed_count = len(comparison.regressed_indices)
    if not (corrected_count or regressed_count):
        return f"Both runs get the same {format_count(after.correct_count, row_noun)} right, of {after.row_count:,}."
    if comparison.is_significant:
        conclusion = "a real gain" if after.correct_count > before.correct_count else "a real loss"
    else:
        conclusion = "which could be chance"
    return f"The change fixed {format_count(corrected_count, row_noun)} and broke {regressed_count:,}, {conclusion}."


def describe_significance_test(comparison: RunComparison) -> str:
    """Return the result of McNemar's test, or the reason that it does not apply."""
    if not comparison.is_paired:
        return "Row-by-row comparison needs the same test rows: the same label, split settings and test file."
    p_value = comparison.p_value
    if p_value < _MIN_DISPLAYED_P_VALUE:
        p_value_text = f"< {_MIN_DISPLAYED_P_VALUE}"
    else:
        p_value_text = f"= {format_number(p_value, digits=2)}"
    # A p-value that underflows to 0 must not be displayed as 0%.
    percentage = format_percent(max(p_value, 1e-9))
    return (
        "If both runs were equally good, a gap at least this wide would turn up "
        f"{percentage} of the time (McNemar's exact test, p {p_value_text})."
    )
