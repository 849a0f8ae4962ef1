"""The HTML display of an explanation: the prediction, the highlighted words and the waterfall."""

from nbcore.charts.style import get_class_pair_colors, get_highlight_color
from nbcore.export.notebook.templates import render_template
from nbcore.export.notebook.waterfall_layout import WaterfallLayout
from nbcore.formatting.strings import truncate_name
from nbcore.inspection.explanation import Explanation
from nbcore.presentation.automation_summaries import describe_referral
from nbcore.presentation.message_highlighting import segment_displayed_message
from nbcore.presentation.model_summaries import describe_other_classes
from nbcore.presentation.summaries import summarize_ignored_features, summarize_prediction


def render_explanation_html(explanation: Explanation) -> str:
    """Return an HTML fragment that compares the predicted class with the runner-up."""
    model = explanation.model
    predicted_class, contrast_class = explanation.ranked_classes[:2]
    has_message = bool(explanation.example.message.strip())
    return render_template(
        "explanation.html",
        headline=summarize_prediction(explanation),
        other_classes=describe_other_classes(explanation),
        referral=describe_referral(model, explanation.scores),
        segments=segment_displayed_message(explanation, (predicted_class, contrast_class)) if has_message else [],
        class_names=[truncate_name(model.display_names[index]) for index in (predicted_class, contrast_class)],
        colors=get_class_pair_colors(predicted_class, contrast_class),
        get_highlight_color=get_highlight_color,
        waterfall=WaterfallLayout.from_explanation(explanation) if explanation.top_classes else None,
        ignored_features=summarize_ignored_features(explanation),
    )
