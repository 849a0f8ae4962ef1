"""Formats the results of scoring a file."""

from nbcore.formatting.strings import format_count, format_list, get_row_noun, quote_text
from nbcore.model.classifier import Model
from nbcore.streaming.scoring import ScoringSummary

_MAX_LIST_ITEMS = 4


def format_prediction_counts(summary: ScoringSummary, model: Model) -> str:
    """Return the row counts of the most frequently predicted classes, and of the rows that need review."""
    rows_text = format_count(summary.row_count, get_row_noun(model.kinds))
    # `NO_PREDICTION` is -1, so it selects the last label.
    labels = [*map(quote_text, model.display_names), "impossible in every class"]
    items = [f"{count:,} {labels[index]}" for index, count in summary.prediction_counts.most_common() if count > 0]
    if len(items) > _MAX_LIST_ITEMS:
        listed_count = _MAX_LIST_ITEMS - 1
        # If the most frequent classes cover under half of the rows, only the first is named.
        if 2 * sum(count for _, count in summary.prediction_counts.most_common(listed_count)) < summary.row_count:
            items = [items[0], f"spreads the rest over {len(items) - 1:,} other verdicts"]
        else:
            items = [*items[:listed_count], "the rest something else"]
    referrals = f" It refers {summary.review_count:,} to a person." if model.review_rule else ""
    return f"Of {rows_text}, the model calls {format_list(items)}.{referrals}"
