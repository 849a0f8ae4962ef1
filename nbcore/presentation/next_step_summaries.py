"""Sentences about the proposed next steps and about doubtful labels."""

from typing import NamedTuple

from nbcore.diagnostics.next_steps import NextStep, NextSteps, StepKind
from nbcore.formatting.numbers import format_percent, format_point_change
from nbcore.formatting.strings import format_count, format_quoted_list, get_row_noun, quote_text
from nbcore.model.classifier import Model

CLASS_OVERLAP_MESSAGE = "Over a tenth of the labels look doubtful, which means that the classes overlap."


class StepText(NamedTuple):
    """An imperative `title`, the `gain` in a few words, and the `evidence` in a sentence or two."""

    title: str
    gain: str
    evidence: str


def summarize_next_steps(next_steps: NextSteps, model: Model, *, as_gain: bool = False) -> str:
    """Name the step with the largest gain. After a merge, also name the best step that leaves the task as it is.

    `as_gain` omits the leave-one-out accuracies, for text that stands beside a test accuracy.
    """
    steps = [step for step in next_steps.steps if step.is_significant or step.kind is StepKind.CALIBRATE]
    if not steps:
        return "None of the steps that were tried gives a gain beyond chance."
    sentence = _summarize_step(steps[0], model, as_gain)
    if steps[0].kind is StepKind.MERGE_CLASSES and len(steps) > 1:
        title = describe_step(steps[1], model).title
        return f"{sentence} Otherwise, {title[0].lower()}{title[1:]}."
    return sentence


def _summarize_step(step: NextStep, model: Model, as_gain: bool) -> str:
    title = describe_step(step, model).title
    if not step.is_significant:
        return f"{title}: accuracy stays about the same, but the percentages come closer to the truth."
    change = f"from {format_percent(step.accuracy_before)} to {format_percent(step.accuracy_after)}"
    if as_gain:
        change = f"by {format_point_change(step.gain).removeprefix('+')}"
    if step.kind is StepKind.COLLECT_ROWS:
        return f"{title}: the last doubling raised accuracy {change}."
    caveat = ", on an easier task" if step.kind is StepKind.MERGE_CLASSES else ""
    return f"{title}: {'in a trial, accuracy rose' if as_gain else 'accuracy rises'} {change}{caveat}."


def describe_step(step: NextStep, model: Model) -> StepText:
    """Return the text of `step`, which was measured for `model`."""
    row_noun = get_row_noun(model.kinds)
    rows = format_count(step.row_count, row_noun)
    match step.kind:
        case StepKind.CALIBRATE:
            title = "Correct the percentages"
            evidence = "It weighs down evidence that is counted twice."
            if step.log_losses:
                evidence += " Log loss, where lower is better, goes from {:.2f} to {:.2f}.".format(*step.log_losses)
        case StepKind.TUNE:
            title = "Tune the settings"
            evidence = "A quick trial of a few settings gained this much. The full search tries many more."
        case StepKind.DROP_COLUMN:
            title = f"Leave out {quote_text(model.get_column_name(step.names[0]))}"
            evidence = "The model does better without this column, which misleads it or repeats other columns."
        case StepKind.MERGE_CLASSES:
            title = f"Merge {format_quoted_list(step.names)}"
            evidence = (
                f"One is taken for the other in {rows}. This makes the task easier, not the model better: "
                "merge them only if you would treat them alike."
            )
        case StepKind.COLLECT_ROWS:
            title = f"Collect more labelled {row_noun}s"
            evidence = f"Training on all {rows} instead of half gained this much. Doubling again usually gains less."
        case StepKind.REVIEW_LABELS:
            title = f"Review {format_count(step.row_count, 'doubtful label')}"
            evidence = f"Measured by leaving the doubtful {row_noun}s out of training; correcting them may gain more."
            if step.has_class_overlap:
                evidence = f"{CLASS_OVERLAP_MESSAGE} These are only the surest; the gain is from training without them."
    return StepText(title, format_point_change(step.gain) if step.is_significant else "no clear gain", evidence)


def describe_step_measurement(next_steps: NextSteps, model: Model) -> str:
    """State how the gains were measured."""
    rows = format_count(next_steps.row_count, f"training {get_row_noun(model.kinds)}")
    return (
        f"Gains are in points of accuracy on {rows}, each left out in turn; the test had no say. "
        "Each step is measured alone, so the gains do not add up."
    )
