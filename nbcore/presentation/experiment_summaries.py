"""One-sentence summaries of prior shift and of repeated splits."""

import numpy as np

from nbcore.formatting.numbers import format_percent
from nbcore.formatting.strings import quote_text
from nbcore.model.classifier import Model
from nbcore.model_selection.prior_shift import PriorShiftCurve

_PREVALENCE_DIVISOR = 10
# A split is atypical if its accuracy is above, or below, that of at least this fraction of all splits.
_ATYPICAL_FRACTION = 0.8


def summarize_prior_shift(model: Model, curve: PriorShiftCurve) -> str:
    """Describe the precision at the prevalence in `curve` that is nearest to a tenth of the observed one."""
    class_name = quote_text(model.display_names[curve.class_index])
    observed_index = curve.prevalences.index(curve.observed_prevalence)
    log_ratios = np.log(np.array(curve.prevalences) * _PREVALENCE_DIVISOR / curve.observed_prevalence)
    shifted_index = int(np.abs(log_ratios).argmin())
    precision = curve.precision[observed_index]
    if np.isnan(precision):
        return f"With these priors, the model never says {class_name} on the test rows."
    if precision in (0, 1) or shifted_index >= observed_index:
        return f"A verdict of {class_name} is right {format_percent(precision)} of the time on these test rows."
    return (
        f"If only {100 * curve.prevalences[shifted_index]:.3g}% were {class_name}, its precision would fall from "
        f"{format_percent(precision)} to {format_percent(curve.precision[shifted_index])}."
    )


def summarize_split_variance(accuracies: dict[int, float], current_seed: int) -> str:
    """Compare the accuracy of `current_seed` with all of `accuracies`, which are keyed by seed."""
    current_accuracy = accuracies[current_seed]
    values = np.array(list(accuracies.values()))
    if values.min() == values.max():
        return f"No: every split that was tried gives {format_percent(current_accuracy)}."
    if (values < current_accuracy).mean() >= _ATYPICAL_FRACTION:
        conclusion = "A lucky split"
    elif (values > current_accuracy).mean() >= _ATYPICAL_FRACTION:
        conclusion = "An unlucky split"
    else:
        conclusion = "A typical split"
    return (
        f"{conclusion}: {format_percent(current_accuracy)}, where {len(values)} splits average "
        f"{format_percent(values.mean())} ({format_percent(values.min())} to {format_percent(values.max())})."
    )
