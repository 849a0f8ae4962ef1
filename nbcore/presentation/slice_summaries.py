"""Sentences and tables about accuracy on slices. They quote cell values, which a hand-out may have to withhold."""

from nbcore.diagnostics.row_groups import MISSING_VALUE, Grouping
from nbcore.diagnostics.slices import MIN_SLICE_ROWS, AccuracyCounts, ColumnSlices, WeakSlice, WeakSlices
from nbcore.formatting.numbers import format_percent
from nbcore.formatting.strings import format_count, format_list, format_quoted_list, get_row_noun, quote_text
from nbcore.model.classifier import Model

# A gap in accuracy is called slight if it is below both limits.
_MAX_SLIGHT_GAP = 0.05
_MAX_SLIGHT_ERROR_RATIO = 1.5
_HIGH_ACCURACY = 0.9
_GROUPING_SUFFIXES = {
    Grouping.LENGTH: ", length in characters",
    Grouping.HOUR: ", by hour (UTC)",
    Grouping.DAY: ", by day",
    Grouping.WEEK: ", by week starting",
    Grouping.MONTH: ", by month",
    Grouping.QUARTER: ", by quarter",
    Grouping.YEAR: ", by year",
}
_CONDITION_TEMPLATES = {
    Grouping.RANGE: "is {}",
    Grouping.LENGTH: "is {} characters long",
    Grouping.HOUR: "is in the hour from {} UTC",
    Grouping.DAY: "is on {}",
    Grouping.WEEK: "is in the week of {}",
}


def format_slice_axis(slices: ColumnSlices, model: Model) -> str:
    """Name the column of `slices` and the unit of their values."""
    if _is_message_length(slices.column, slices.grouping, model):
        return "Length in characters"
    return model.get_column_name(slices.column) + _GROUPING_SUFFIXES.get(slices.grouping, "")


def format_slice_condition(column: str, grouping: Grouping, value: str, model: Model) -> str:
    """Return a clause such as `“Contract” is “Monthly”`."""
    if value == MISSING_VALUE:
        predicate = "is missing"
    elif grouping is Grouping.VALUE:
        predicate = f"is {quote_text(value)}"
    else:
        predicate = _CONDITION_TEMPLATES.get(grouping, "is in {}").format(value)
    subject = (
        "the message" if _is_message_length(column, grouping, model) else quote_text(model.get_column_name(column))
    )
    return f"{subject} {predicate}"


def _is_message_length(column: str, grouping: Grouping, model: Model) -> bool:
    """Return whether `grouping` is by the length of the model's only text column, which then needs no name."""
    text_columns = [name for name, kind in model.kinds.items() if kind == "text"]
    return grouping is Grouping.LENGTH and text_columns == [column]


def format_accuracy_counts(counts: AccuracyCounts) -> str:
    """Format the accuracy of `counts` with its counts."""
    if not counts.row_count:
        return "none"
    return f"{format_percent(counts.accuracy, 0)} ({counts.correct_count:,} of {counts.row_count:,})"


def summarize_weak_slices(weak_slices: WeakSlices, model: Model) -> str:
    """Name the weakest slice, with its test accuracy if that agrees with the evidence, or say that there is none."""
    row_noun = get_row_noun(model.kinds)
    if not weak_slices.examined_count:
        return (
            f"There is too little to tell: no column divides the {row_noun}s into groups of {MIN_SLICE_ROWS} or more."
        )
    if not weak_slices.slices:
        periods = ", periods included," if weak_slices.date_columns else ","
        groups = format_count(weak_slices.examined_count, "group")
        return f"As far as can be seen: of {groups} examined{periods} none does worse than chance would explain."
    item = weak_slices.slices[0]
    counts, rest = item.counts, item.rest
    rows = f"{'test' if item.is_found_on_test_rows else 'left-out training'} {row_noun}s"
    if item.test_counts.row_count >= MIN_SLICE_ROWS and item.test_counts.accuracy < item.test_rest.accuracy:
        counts, rest, rows = item.test_counts, item.test_rest, f"test {row_noun}s"
    # Whole percentages could show two high accuracies as equal.
    decimals = 0 if rest.accuracy < _HIGH_ACCURACY else 1
    is_slight = item.rest.accuracy - item.counts.accuracy < _MAX_SLIGHT_GAP and (
        1 - item.counts.accuracy < _MAX_SLIGHT_ERROR_RATIO * (1 - item.rest.accuracy)
    )
    worse_count = sum(other.is_minor and other.counts.accuracy < item.counts.accuracy for other in weak_slices.slices)
    remark = f" It does worse in {format_count(worse_count, 'very small group')}." if worse_count else ""
    return (
        f"{'Nearly: it lags a little' if is_slight else 'Not equally: it falls behind'} "
        f"where {_format_condition(item, model)}, with "
        f"{format_percent(counts.accuracy, decimals)} right ({counts.correct_count:,} of {counts.row_count:,} {rows}) "
        f"against {format_percent(rest.accuracy, decimals)} elsewhere.{remark}"
    )


def describe_stability(weak_slices: WeakSlices, model: Model) -> str:
    """State whether any period is weak, or return "" if no column holds dates."""
    if not weak_slices.date_columns:
        return ""
    if weak_slices.weak_periods:
        item = weak_slices.weak_periods[0]
        return f"Over time, it is weaker beyond chance where {_format_condition(item, model)}."
    names = format_quoted_list([model.get_column_name(column) for column in weak_slices.date_columns], 3, "or")
    return f"Over time, no period of {names} is weaker than chance would explain."


def describe_slice_search(weak_slices: WeakSlices) -> str:
    """State how many slices were examined and when one is reported."""
    return (
        f"It examined {format_count(weak_slices.examined_count, 'group')} in "
        f"{format_count(len(weak_slices.columns), 'column')}, and names one only if its gap is beyond chance after "
        "allowing for that many. A group may be weak because its classes are harder to tell apart."
    )


def build_weak_slice_table(weak_slices: WeakSlices, model: Model) -> tuple[list[str], list[list[str]]]:
    """Return the header and one row for each weak slice."""
    header = ["Where", "Right in training, left out in turn", "Elsewhere", "Right in the test"]
    rows = [
        [
            _format_condition(item, model),
            "too few" if item.is_found_on_test_rows else format_accuracy_counts(item.counts),
            format_percent(item.rest.accuracy, 0),
            format_accuracy_counts(item.test_counts),
        ]
        for item in weak_slices.slices
    ]
    if rows and all(item.is_found_on_test_rows for item in weak_slices.slices):
        # As for a model file, no slice has a training result.
        for row in (header, *rows):
            del row[1]
    return header, rows


def summarize_column_slices(slices: ColumnSlices, model: Model) -> str:
    """State which slices of one column are significantly below the other test rows."""
    rows = f"test {get_row_noun(model.kinds)}s"
    weak = sorted((item for item in slices.slices if item.is_weak), key=lambda item: item.accuracy)
    if weak:
        conditions = [format_slice_condition(slices.column, slices.grouping, item.value, model) for item in weak]
        return f"On the {rows}, it is weaker beyond chance where {format_list(conditions, 2)}."
    name = quote_text(model.get_column_name(slices.column))
    if sum(item.rows >= MIN_SLICE_ROWS for item in slices.slices) < 2:
        return f"The {rows} have too few groups of {MIN_SLICE_ROWS} or more by {name} to compare."
    return f"The {rows} alone cannot tell the gaps by {name} from chance."


def _format_condition(item: WeakSlice, model: Model) -> str:
    return format_slice_condition(item.column, item.grouping, item.value, model)
