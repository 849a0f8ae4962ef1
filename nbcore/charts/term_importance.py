"""Bar charts of the most discriminative terms of a class."""

import numpy as np
import plotly.graph_objects as go

from nbcore.charts.style import (
    build_axis_layout,
    build_category_ticks,
    build_figure,
    escape_plotly_text,
    get_class_color,
    get_class_pair_colors,
    wrap_plotly_text,
)
from nbcore.formatting.numbers import format_exponential, format_quantity
from nbcore.inspection.term_importance import find_discriminative_terms
from nbcore.model.classifier import Model

# Each is (before the class, before the other class).
_LIKELIHOOD_RATIO_PHRASES = ("Times likelier in", "than in")
_WEIGHT_RATIO_PHRASES = ("Times the weight for", "as for")
# A longer class name does not share a title with the other class's.
_MAX_SHORT_NAME_LENGTH = 24
# The characters in one line of a panel's title, in a wide chart and on a phone.
_LINE_LENGTH = 40
_NARROW_LINE_LENGTH = 22
# As fractions of the figure's width, when there are two panels.
_PANEL_WIDTH = 0.42
_PANEL_OFFSET = 0.58
_MIN_BAR_SLOTS = 4


def plot_term_importance(
    model: Model, class_index: int, contrast_class: int | None = None, *, max_terms: int = 10, height: int = 340
) -> go.Figure:
    """Plot the `max_terms` terms that most favor `class_index` over all other classes.

    With a `contrast_class`, or in a binary model, each of the two classes gets a panel against the other.
    """
    likelihood = model.required_text_likelihood
    term_counts = likelihood.term_counts
    if len(model.classes) == 2:
        contrast_class = 1 - class_index
    class_pairs = [(class_index, contrast_class)]
    if contrast_class is not None:
        class_pairs.append((contrast_class, class_index))
    rankings = [find_discriminative_terms(likelihood, target, other, max_terms) for target, other in class_pairs]
    max_log_ratio = max([1.0, *(value for _, log_ratios in rankings for value in log_ratios if np.isfinite(value))])
    slot_count = max(_MIN_BAR_SLOTS, *(len(term_ids) for term_ids, _ in rankings))
    phrase, other_phrase = _LIKELIHOOD_RATIO_PHRASES if model.has_likelihood_weights else _WEIGHT_RATIO_PHRASES
    names = [model.display_names[target] for target, _ in class_pairs]
    has_long_names = contrast_class is not None and max(map(len, names)) > _MAX_SHORT_NAME_LENGTH
    colors = (
        (get_class_color(class_index),)
        if contrast_class is None
        else get_class_pair_colors(class_index, contrast_class)
    )
    narrow_layout = {}
    traces = []
    layout = {}
    for panel_index, (target, other) in enumerate(class_pairs):
        term_ids, log_ratios = rankings[panel_index]
        axis_suffix = "2" if panel_index else ""
        target_name = escape_plotly_text(model.display_names[target])
        target_counts = term_counts.counts[target, term_ids]
        if other is None:
            other_name = "the other classes"
            other_counts = term_counts.total_counts[term_ids] - target_counts
        else:
            other_name = escape_plotly_text(model.display_names[other])
            other_counts = term_counts.counts[other, term_ids]
        labels = [escape_plotly_text(term_counts.vocabulary[term_id], max_length=18) for term_id in term_ids]
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                # An infinite ratio is drawn slightly longer than the longest finite one.
                "x": np.minimum(log_ratios, 1.1 * max_log_ratio).tolist(),
                "y": list(range(len(term_ids))),
                "marker": {"color": colors[panel_index]},
                "text": [_format_ratio(log_ratio) for log_ratio in log_ratios],
                "textposition": "outside",
                "cliponaxis": False,
                "hovertext": [
                    f"<b>{label}</b><br>{format_quantity(target_count)} in {target_name}"
                    f"<br>{format_quantity(other_count)} in {other_name}"
                    for label, target_count, other_count in zip(labels, target_counts, other_counts, strict=True)
                ],
                "hoverinfo": "text",
                "xaxis": f"x{axis_suffix}",
                "yaxis": f"y{axis_suffix}",
            }
        )
        panel_start = _PANEL_OFFSET * panel_index
        lead = phrase if len(term_ids) else "No word favours"
        # Where both names do not fit, the other panel's title names the other class.
        title, narrow_title = (
            f"{lead}<br><b>{wrap_plotly_text(names[panel_index], line_length)}</b>"
            for line_length in (_LINE_LENGTH, _NARROW_LINE_LENGTH)
        )
        if len(term_ids) and not has_long_names:
            title = f"{lead} <b>{target_name}</b><br>{other_phrase} {other_name}"
        axis_options = {
            "domain": [0, 1] if len(class_pairs) == 1 else [panel_start, panel_start + _PANEL_WIDTH],
            "anchor": f"y{axis_suffix}",
            "range": [0, 1.35 * max_log_ratio],
            "showticklabels": False,
            "showgrid": False,
        }
        layout[f"xaxis{axis_suffix}"] = build_axis_layout(title, **axis_options)
        narrow_layout[f"xaxis{axis_suffix}"] = build_axis_layout(
            narrow_title, **axis_options | {"range": [0, 1.8 * max_log_ratio]}
        )
        layout[f"yaxis{axis_suffix}"] = build_axis_layout(
            anchor=f"x{axis_suffix}", range=[slot_count - 0.5, -0.5], **build_category_ticks(labels)
        )
    return build_figure(traces, height, showlegend=False, top_margin=5, meta={"narrow": narrow_layout}, **layout)


def _format_ratio(log_ratio: float) -> str:
    return f"{format_exponential(log_ratio, digits=2)}×" if np.isfinite(log_ratio) else "only here"
