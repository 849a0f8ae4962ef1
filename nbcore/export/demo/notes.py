"""The sentences that say what a demo page holds, and how its model differs from the full one."""

from nbcore.export.demo.variant import DemoVariant
from nbcore.export.disclosure import MIN_PUBLIC_ROW_COUNT
from nbcore.formatting.numbers import format_exact_percent, format_number, format_percent
from nbcore.formatting.strings import format_count, format_list


def describe_model_difference(variant: DemoVariant) -> str:
    """Return what the page's model lacks, with the test accuracy of both models; "" if it lacks nothing."""
    if variant.is_source_model:
        return ""
    omissions = [
        "stemming" if variant.omits_stemming else "",
        format_count(variant.removed_term_count, "rare word") if variant.removed_term_count else "",
        format_count(variant.removed_value_count, "rare value") if variant.removed_value_count else "",
        "averages of only one or two rows" if variant.withheld_moment_count else "",
        "the exact edges of bins" if variant.has_rounded_bins else "",
    ]
    sentence = f"This page's model does without {format_list(list(filter(None, omissions)))}."
    source_run = variant.content.evaluated_run
    if not (variant.evaluation and source_run):
        return f"{sentence} It has no test score, because there are no test rows."
    alpha_text = f"At alpha {format_number(variant.model.settings.alpha)} it" if len(variant.alphas) > 1 else "It"
    return (
        f"{sentence} {alpha_text} gets {format_percent(variant.evaluation.accuracy)} right, and the full model "
        f"{format_percent(source_run.evaluation.accuracy)}."
    )


def describe_decision_settings(variant: DemoVariant) -> str:
    """Return the calibration, the threshold and the review rule of the page's model; "" if it has none."""
    model = variant.model
    sentences = [variant.content.threshold_description]
    if model.calibration:
        sentences.append("The percentages are corrected for evidence that is counted twice.")
    if model.review_rule and model.settings.max_error:
        error_rate = format_exact_percent(model.settings.max_error)
        sentences.append(f"Unsure answers go to a person, to keep mistakes to {error_rate}.")
    if not variant.has_training_rows and (model.calibration or model.review_rule):
        sentences.append("That was fitted once, for the full model, because a model file holds no rows.")
        if model.review_rule and len(variant.alphas) > 1:
            sentences.append(f"The cut-off applies only at alpha {format_number(model.settings.alpha)}.")
    return " ".join(filter(None, sentences))


def describe_page_contents(variant: DemoVariant) -> str:
    """Return what the page discloses of the data."""
    content, model = variant.content, variant.model
    rows_text = "one example" if content.includes_rows and content.example else "no row"
    sentence = f"The page holds counts and averages, and {rows_text} of the data."
    if not model.has_discrete_features:
        return sentence
    if content.includes_all_terms:
        return f"{sentence} It names every word and value that the model uses."
    return (
        f"{sentence} Words and values that may be in fewer than {MIN_PUBLIC_ROW_COUNT} rows, or look like an "
        "identifier, are left out as rare."
    )
