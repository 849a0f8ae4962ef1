"""Parameters of numeric and categorical columns: distributions, feature importance and the parameter table."""

import numpy as np
import streamlit as st

from nbcore.charts.distributions import (
    MAX_CATEGORY_CLASSES,
    MAX_HISTOGRAM_ROWS,
    plot_column_distribution,
    plot_feature_importance,
)
from nbcore.formatting.numbers import format_number, format_percent, format_quantity
from nbcore.formatting.strings import format_count, quote_text, truncate_name
from nbcore.io.writers import XLSX_MAX_ROWS
from nbcore.model.classifier import Model
from nbcore.model.parameters import (
    get_gaussian_parameters,
    get_most_frequent_value_ids,
    is_column_used,
    select_largest_classes,
)
from nbcore.presentation.glossary import GLOSSARY
from nbcore.presentation.parameter_tables import (
    build_column_parameter_table,
    count_column_parameter_rows,
    describe_log_transform,
)
from pages._ui.session.page_state import get_page_state
from pages._ui.session.workspace import get_workspace
from pages._ui.views.parameters.assumptions import (
    render_assumption_violations,
    render_column_violations,
    render_excluded_columns,
)
from pages._ui.views.parameters.state import ParametersState
from pages._ui.views.parameters.weights import WEIGHTS_VIEW, has_weights_view, render_weights
from pages._ui.widgets.bindings import bind_field, render_view_selector
from pages._ui.widgets.column_ranking import get_column_ranking
from pages._ui.widgets.markup import (
    build_class_label_html,
    build_tooltip_html,
    render_caption,
    render_html,
    render_paragraph,
    render_table,
)
from pages._ui.widgets.plotly_chart import render_chart
from pages._ui.widgets.row_table import render_table_downloads

_CHART_HEIGHT = 300
# Leaves room for a paragraph and a caption beside the chart.
_DETAIL_TABLE_HEIGHT = _CHART_HEIGHT - 110
# With more classes, the table of a categorical column needs the page's width.
_MAX_SIDE_BY_SIDE_CLASSES = 2
_MAX_RANKED_COLUMNS = 30
_MAX_LISTED_VALUES = 50
_MAX_TABLE_ROWS = 5000
# The headline omits columns with a lower importance.
_MIN_HEADLINE_IMPORTANCE = 0.001


def summarize_column_parameters(model: Model) -> str:
    """Return the headline that names the two most important columns."""
    ranking = get_column_ranking()
    top_names = [
        quote_text(model.get_column_name(column))
        for column, importance in ranking[:2]
        if importance >= _MIN_HEADLINE_IMPORTANCE
    ]
    if not top_names:
        return "No column tells the classes apart: each looks alike in all of them."
    if len(ranking) == 1:
        return f"It has learnt how its one column, {top_names[0]}, is spread in each class."
    runner_up_clause = f", followed by {top_names[1]}" if len(top_names) > 1 else ""
    return f"Of its {len(ranking):,} columns, it finds {top_names[0]} the most telling{runner_up_clause}."


def render_column_parameters(model: Model) -> None:
    """Render the selector of the column views and the selected view."""
    state = get_page_state(ParametersState)
    ranking = get_column_ranking()
    columns = [column for column, _ in ranking]
    views = ["One column", "Ranking", "Assumptions", "Sheet"]
    if "number" not in model.kinds.values():
        views.remove("Assumptions")
    # With text, the page's own selector has this view.
    if has_weights_view(model) and not model.text_likelihood:
        views.append(WEIGHTS_VIEW)
    with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
        if model.text_likelihood:
            binding = bind_field(state, "column_view", default=views[0], options=views)
            view = st.radio("Show", views, horizontal=True, label_visibility="collapsed", **binding)
        else:
            view = render_view_selector(state, views, field_name="column_view")
        if view == "One column":
            binding = bind_field(state, "column", default=columns[0], options=columns)
            column = st.selectbox(
                "Column, most telling first",
                columns,
                format_func=model.get_column_name,
                label_visibility="collapsed",
                **binding,
            )
        elif view == "Sheet":
            fits_xlsx = count_column_parameter_rows(model) <= XLSX_MAX_ROWS
            render_table_downloads(
                "columns", lambda: build_column_parameter_table(model, columns), include_xlsx=fits_xlsx
            )
    if view == "One column":
        index = columns.index(column)
        _render_column_details(model, column, rank=index + 1, importance=ranking[index][1])
    elif view == "Ranking":
        _render_column_ranking([(model.get_column_name(column), importance) for column, importance in ranking])
    elif view == WEIGHTS_VIEW:
        render_weights(model)
    elif view == "Assumptions":
        render_assumption_violations(columns)
    else:
        _render_parameter_table(model, columns)
    render_excluded_columns()


def _render_column_ranking(ranking: list[tuple[str, float]]) -> None:
    render_chart(plot_feature_importance(ranking[:_MAX_RANKED_COLUMNS]), "column-ranking")
    if get_workspace().study.has_training_rows:
        caption = "Each is judged alone, on training rows left out in turn. Data › Columns shows what dropping it does."
    else:
        caption = "With no training rows, each is judged by the model's own beliefs, which a bad fit can inflate."
    if len(ranking) > _MAX_RANKED_COLUMNS:
        caption = f"The first {_MAX_RANKED_COLUMNS} of {len(ranking):,} columns. {caption}"
    render_caption(caption)


def _render_column_details(model: Model, column: str, *, rank: int, importance: float) -> None:
    workspace = get_workspace()
    training = workspace.run.training if workspace.run else None
    figure = workspace.study.cache.query(plot_column_distribution, model, column, training, height=_CHART_HEIGHT)
    if column in model.category_likelihoods and len(model.classes) > _MAX_SIDE_BY_SIDE_CLASSES:
        chart_container, table_container = st.container(), st.container()
    else:
        chart_container, table_container = st.columns([11, 9], gap="medium")
    with chart_container:
        render_chart(figure, "column-chart")
    with table_container:
        render_paragraph(f"Ranked {rank:,}: on its own, it removes {format_percent(importance)} of the doubt.")
        if column not in model.category_likelihoods:
            _render_gaussian_parameters(model, column, training_row_count=len(training.train_rows) if training else 0)
        else:
            _render_category_parameters(model, column)
    render_column_violations(column)


def _render_gaussian_parameters(model: Model, column: str, *, training_row_count: int) -> None:
    means, stds = get_gaussian_parameters(model, column)
    if not is_column_used(model, column):
        # A constant column is displayed with zero spread.
        stds = np.zeros_like(stds)
    row_counts = model.counts.moments.n[:, model.get_number_column_index(column)]
    rows = (
        [build_class_label_html(model, index), f"{count:,}", format_number(means[index]), format_number(stds[index])]
        for index, count in enumerate(row_counts)
    )
    render_table(["Class", "Rows", "Mean", "Standard deviation"], rows, height=_DETAIL_TABLE_HEIGHT)
    sentences = ["Each curve is the bell that the model believes in."]
    if training_row_count > MAX_HISTOGRAM_ROWS:
        sentences.append(f"The bars are a sample of {MAX_HISTOGRAM_ROWS:,} training rows.")
    elif training_row_count:
        sentences.append("The bars are the real training rows.")
    if transform_description := describe_log_transform(model, column):
        sentences.append(f"The means and deviations are {transform_description}.")
    render_html(
        '<p class="nb-caption">{} Height is {}.</p>',
        " ".join(sentences) + _describe_plotted_classes(model, len(select_largest_classes(model))),
        build_tooltip_html("density", GLOSSARY["Density"]),
    )


def _render_category_parameters(model: Model, column: str) -> None:
    likelihood = model.category_likelihoods[column]
    class_indices = select_largest_classes(model, MAX_CATEGORY_CLASSES)
    value_ids = get_most_frequent_value_ids(model, column, _MAX_LISTED_VALUES)
    if not len(value_ids):
        render_caption("This column is empty in every training row, so the model ignores it.")
        return
    # Both have shape (n_classes, n_listed_values).
    counts = likelihood.get_numerator_counts(value_ids)
    probabilities = likelihood.compute_probabilities(value_ids)
    rows = []
    for value_index, value_id in enumerate(value_ids):
        cells = [
            f"{format_quantity(counts[index, value_index])} → {format_percent(probabilities[index, value_index])}"
            for index in class_indices
        ]
        rows.append([truncate_name(likelihood.term_counts.vocabulary[value_id]), *cells])
    header = ["Value", *(build_class_label_html(model, index) for index in class_indices)]
    is_stacked = len(model.classes) > _MAX_SIDE_BY_SIDE_CLASSES
    render_table(header, rows, height=_CHART_HEIGHT if is_stacked else _DETAIL_TABLE_HEIGHT)

    caption = f"Training rows → smoothed probability.{_describe_plotted_classes(model, len(class_indices))}"
    first_class = class_indices[0]
    if class_total := likelihood.denominator_counts[first_class]:
        alpha = format_number(model.settings.alpha)
        numerator = f"{format_quantity(counts[first_class, 0])} + {alpha}"
        value_count = format_count(likelihood.vocabulary_size, "value")
        denominator = f"{format_quantity(class_total)} + {alpha} × {value_count}"
        caption += f" The first is ({numerator}) / ({denominator}) = {format_percent(probabilities[first_class, 0])}."
    if len(value_ids) < likelihood.vocabulary_size:
        caption += f" The sheet has all {likelihood.vocabulary_size:,} values."
    render_caption(caption)


def _describe_plotted_classes(model: Model, plotted_count: int) -> str:
    """Return a sentence with a leading space if the chart omits trained classes, or else an empty string."""
    trained_count = np.count_nonzero(model.counts.class_counts)
    return f" The chart shows the {plotted_count} largest classes." if plotted_count < trained_count else ""


def _render_parameter_table(model: Model, columns: list[str]) -> None:
    table = build_column_parameter_table(model, columns, _MAX_TABLE_ROWS)
    column_config = {"column": st.column_config.Column(pinned=True)}
    st.dataframe(table, hide_index=True, height=_CHART_HEIGHT, placeholder="", column_config=column_config)
    row_count = count_column_parameter_rows(model)
    if row_count > _MAX_TABLE_ROWS:
        render_caption(f"The first {_MAX_TABLE_ROWS:,} of {row_count:,} lines; a download holds them all.")
