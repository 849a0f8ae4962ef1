"""The headline and the legend caption of the probability map."""

from nbcore.data.example import Example
from nbcore.formatting.numbers import format_number, format_percent
from nbcore.formatting.strings import format_count, format_list, format_quoted_list, quote_text
from nbcore.inspection.decision_surface import FeaturePair, evaluate_feature_pair
from nbcore.inspection.scatter_sample import ScatterSample
from nbcore.model.classifier import Model
from nbcore.model.parameters import select_largest_classes
from nbcore.training.run import Run
from pages._ui.views.map.source import get_map_workspace

_MAX_LISTED_COLUMNS = 3
_MAX_LISTED_VALUES = 6


def summarize_map_accuracy(feature_pair: FeaturePair, run: Run | None) -> str:
    """Return the headline that compares the test accuracy of `feature_pair` with the full model's."""
    pair_name = f"{quote_text(feature_pair.x.name)} and {quote_text(feature_pair.y.name)}"
    if run is None or not run.has_test_rows:
        return f"This is what it would say for any {pair_name}. There are no test rows to score it on."
    pair_metrics = get_map_workspace().study.cache.query(evaluate_feature_pair, feature_pair, run.training)
    accuracy_clause = (
        f"it gets {pair_metrics.correct_count:,} of {format_count(pair_metrics.row_count, 'test row')} right "
        f"({format_percent(pair_metrics.accuracy)})"
    )
    column_count = len(feature_pair.model.kinds)
    if column_count == 2:
        return f"With its two columns, {pair_name}, {accuracy_clause}."
    full_metrics = run.evaluation
    return (
        f"With only {pair_name} {accuracy_clause}; "
        f"with all {column_count:,} columns, {full_metrics.correct_count:,} ({format_percent(full_metrics.accuracy)})."
    )


def describe_map_legend(
    feature_pair: FeaturePair, points: ScatterSample | None, class_index: int | None, *, is_3d: bool
) -> str:
    """Return the caption below the map. `class_index` is the displayed class, or None for all classes."""
    model = feature_pair.model
    sentences = []
    if is_3d:
        sentences.append("Drag to turn the surface.")
    else:
        if class_index is None:
            sentences.append("Colour is the winner, stronger where its score is higher.")
        sentences.append("Grey lines are the borders.")
        if feature_pair.has_ellipses:
            sentences.append("Dotted rings lie one and two standard deviations from each class's mean.")
        plotted_count = len(select_largest_classes(model, required_class=class_index))
        if plotted_count < (model.counts.class_counts > 0).sum():
            sentences.append(f"Bells are drawn for {plotted_count} of the {len(model.classes):,} classes.")
    if points is None:
        sentences.append("A model file holds no rows, so there are no points.")
    elif points.is_sample:
        sentences.append(f"The points are a sample: {len(points.rows):,} of {points.total_row_count:,} rows.")
    elif incomplete_count := points.total_row_count - len(points.rows):
        sentences.append(f"Not drawn: {format_count(incomplete_count, 'row')} with a missing value.")
    return " ".join([*sentences, _describe_other_columns(feature_pair)])


def _describe_other_columns(feature_pair: FeaturePair) -> str:
    model = feature_pair.model
    columns = [column for column in model.kinds if column not in (feature_pair.x.column, feature_pair.y.column)]
    if not columns:
        return "The model has no other columns, so this map is the whole of it."
    if (fixed_values := feature_pair.fixed_values) is not None:
        assignments = [_format_assignment(model, fixed_values, column) for column in columns]
        return f"Every spot and point is judged with {format_list(assignments, _MAX_LISTED_VALUES)}."
    names = format_quoted_list(list(map(model.get_column_name, columns)), _MAX_LISTED_COLUMNS)
    description = f"The map treats {names} as unknown."
    if model.text_likelihood and model.settings.text_model == "bernoulli":
        description += " Explain differs here: it counts the words that an empty message lacks."
    return description


def _format_assignment(model: Model, example: Example, column: str) -> str:
    name = quote_text(model.get_column_name(column))
    value = example.message if model.kinds[column] == "text" else example.values.get(column)
    if value is None or value == "":
        return f"{name} unknown"
    return f"{name} = {quote_text(value) if isinstance(value, str) else format_number(value)}"
