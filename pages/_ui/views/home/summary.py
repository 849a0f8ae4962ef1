"""The Home page's live message input and prediction summary."""

from dataclasses import replace

import streamlit as st
from markupsafe import Markup

from nbcore.charts.style import get_class_pair_colors
from nbcore.formatting.numbers import format_rounded_ratio
from nbcore.formatting.strings import (
    format_count,
    get_row_noun,
    isolate_bidi_text,
    quote_text,
    truncate_name,
)
from nbcore.inspection.explanation import Explanation
from nbcore.inspection.word_attribution import group_terms_by_word
from nbcore.presentation.summaries import format_contribution_label, summarize_prediction
from pages._ui.session.current_example import get_current_example, set_current_example
from pages._ui.session.workspace import get_workspace
from pages._ui.views.learn.markup import (
    build_caption_html,
    build_div,
    build_frame_html,
    build_posterior_bar_html,
    format_css_percent,
    format_html,
)
from pages._ui.widgets.bindings import bind_value
from pages._ui.widgets.markup import add_word_breaks

_MAX_MESSAGE_LENGTH = 1000
_MAX_CONTRIBUTIONS = 7
# Longer labels get a smaller font, so that two lines fit beside a bar.
_MAX_SHORT_LABEL_LENGTH = 20
# A contribution of _FULL_SCALE_LOG_ODDS or more gets a bar of _MAX_BAR_FRACTION of its half of the chart.
_FULL_SCALE_LOG_ODDS = 4
_MAX_BAR_FRACTION = 0.65


def render_live_message_input() -> None:
    """Render a single-line input that updates on each keystroke. A message over its length limit is not displayed."""
    message = get_current_example().message
    line = " ".join(message.splitlines()) if len(message) <= _MAX_MESSAGE_LENGTH else ""
    binding = bind_value(
        "home_line", line, lambda text: set_current_example(replace(get_current_example(), message=text))
    )
    label = "Type any message, and watch the verdict change"
    st.text_input(label, max_chars=_MAX_MESSAGE_LENGTH, live="150ms", **binding)


def describe_training_source() -> str:
    """Return a sentence with the training row count and the dataset title."""
    workspace = get_workspace()
    model = workspace.model
    row_count_text = format_count(int(model.counts.class_counts.sum()), get_row_noun(model.kinds))
    ham_note = " Ham is wanted mail." if "ham" in model.display_names else ""
    return f"It learnt from {row_count_text} in {quote_text(workspace.title)}.{ham_note}"


def build_summary_html(explanation: Explanation) -> Markup:
    """Return the prediction, a diverging bar chart of the largest contributions, and the posterior bar."""
    explanation = group_terms_by_word(explanation)
    top_classes = explanation.ranked_classes[:2]
    class_pair = sorted(top_classes)
    left_class, right_class = class_pair
    colors = dict(zip(top_classes, get_class_pair_colors(*top_classes), strict=True))
    contributions = explanation.compute_contributions(right_class, left_class)
    largest_indices = explanation.rank_terms(right_class, left_class)[:_MAX_CONTRIBUTIONS]
    names = [isolate_bidi_text(truncate_name(explanation.model.display_names[index])) for index in class_pair]
    labels = {index: truncate_name(format_contribution_label(explanation.terms[index])) for index in largest_indices}

    def build_contribution_html(index: int) -> Markup:
        contribution = float(contributions[index])
        color = colors[right_class if contribution > 0 else left_class]
        width = format_css_percent(_MAX_BAR_FRACTION * min(abs(contribution) / _FULL_SCALE_LOG_ODDS, 1))
        ratio = format_rounded_ratio(abs(contribution))
        bar = format_html('<i style="--tone:{};width:{}"></i><small>{}×</small>', color, width, ratio)
        label = format_html("<b><bdi>{}</bdi></b>", add_word_breaks(labels[index]))
        return build_div("clue for" if contribution > 0 else "clue", label, build_div("", bar))

    if len(contributions):
        template = "<p><small>← makes {} likelier</small><small>makes {} likelier →</small></p>"
        heading = format_html(template, *map(add_word_breaks, names))
        has_long_labels = max(map(len, labels.values())) > _MAX_SHORT_LABEL_LENGTH
        chart = build_div(
            "tug long" if has_long_labels else "tug", heading, *map(build_contribution_html, largest_indices)
        )
    else:
        chart = build_caption_html("There are no clues to weigh yet.")
    posterior_bar = build_posterior_bar_html(explanation, class_pair, colors.__getitem__)
    return build_frame_html(summarize_prediction(explanation), chart, posterior_bar)
