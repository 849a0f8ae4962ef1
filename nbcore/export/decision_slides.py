"""Builders of the briefing's slides: the summary, and the evidence for a decision."""

from dataclasses import replace
from functools import partial

import plotly.graph_objects as go

from nbcore.charts.accuracy_bars import plot_baselines, plot_slices
from nbcore.charts.automation import plot_coverage_curve
from nbcore.charts.metric_curves import plot_calibration_curve
from nbcore.diagnostics.next_steps import NextSteps, rank_next_steps
from nbcore.diagnostics.slices import WeakSlice, find_weak_slices, measure_slices
from nbcore.errors import InputError
from nbcore.export.caveats import iter_caveats
from nbcore.export.content import ReportContent
from nbcore.export.disclosure import list_public_group_values
from nbcore.export.slide_content import Slide
from nbcore.formatting.numbers import format_percent
from nbcore.formatting.strings import format_count, quote_text
from nbcore.metrics.calibration import CalibrationCurve
from nbcore.model_selection.automation import AutomationPlan, plan_automation
from nbcore.model_selection.baselines import compare_baselines
from nbcore.presentation import automation_summaries, briefing_summaries, next_step_summaries, slice_summaries
from nbcore.presentation.baseline_summaries import list_baseline_notes, summarize_baselines
from nbcore.training.run import Run

_MAX_LISTED_STEPS = 3
_MAX_PLOTTED_SLICES = 8


def build_summary_slide(content: ReportContent, run: Run) -> Slide:
    """Return the purpose, the accuracy against the baseline, the automation rate, the main risk and the next step."""
    model = content.model
    metrics = run.evaluation
    majority_class, baseline = run.baseline
    test_rows = format_count(metrics.row_count, f"test {content.row_noun}")
    cards = [
        ("This model", format_percent(metrics.accuracy), f"right, on {test_rows}"),
        (
            "The score to beat",
            format_percent(baseline.accuracy),
            f"always guessing {quote_text(model.display_names[majority_class])}",
        ),
    ]
    if plan := _select_plan(content, run):
        accepted = plan.test_metrics
        caption = "all would go to a person"
        if accepted.accepted_count:
            caption = f"with {format_percent(accepted.error_count / accepted.accepted_count)} of those wrong"
        cards.append(("Can be automated", format_percent(accepted.coverage or 0, 0), caption))
    points = [f"Main risk: {next(iter_caveats(content))}"]
    if next_steps := _get_next_steps(content):
        points.append(f"Next step: {next_step_summaries.summarize_next_steps(next_steps, model, as_gain=True)}")
    return Slide(
        headline=briefing_summaries.summarize_purpose_and_accuracy(run),
        cards=cards,
        points=points,
        notes=f"It never saw the {test_rows} while it learnt.",
    )


def build_recommendation_slide(content: ReportContent) -> Slide:
    """Return the presenter's recommendation: its first line is the headline, and the others are points."""
    headline, *points = (line.strip() for line in content.briefing.recommendation.splitlines() if line.strip())
    return Slide(headline, points=points, is_verbatim=True)


def build_automation_slide(content: ReportContent, run: Run) -> Slide:
    """Return the coverage curve, with the plan that the summary quotes."""
    model = content.model
    plan = _select_plan(content, run)
    chart = partial(plot_coverage_curve, run.coverage_curve, plan, model)
    if plan is None:
        return Slide(automation_summaries.summarize_coverage_curve(run.coverage_curve, model), chart=chart)
    points = [
        automation_summaries.describe_review_rule(plan.rule, model),
        automation_summaries.describe_automation_evidence(plan, model),
    ]
    return Slide(
        headline=automation_summaries.summarize_automation(plan, model),
        chart=chart,
        points=list(filter(None, points)),
        notes="The more it handles, the more mistakes it makes. The test had no say in the cut-off.",
    )


def build_calibration_slide(content: ReportContent, run: Run) -> Slide:
    """Return the reliability diagram of the predicted class."""
    curve = CalibrationCurve.from_posteriors(run.test_posterior, run.training.test_labels, None)
    if not curve.overall_test.prediction_count:
        return Slide("It gave no answer in the test, so there are no percentages to check.")
    points = [
        "Where a dot lies below the dashed line, it was right less often than it claimed.",
        briefing_summaries.describe_confident_errors(curve),
    ]
    return Slide(
        headline=briefing_summaries.summarize_calibration_answer(curve),
        chart=partial(plot_calibration_curve, curve, None, content.model.display_names),
        points=list(filter(None, points)),
    )


def build_slices_slide(content: ReportContent, run: Run) -> Slide:
    """Return the weakest slice among the others of its column. Private values are not named."""
    model = content.model
    weak_slices = find_weak_slices(run, content.cache)

    def list_public_values(column: str) -> set[str] | None:
        return None if content.includes_all_terms else list_public_group_values(run, column)

    def redact_slice(item: WeakSlice) -> WeakSlice:
        values = list_public_values(item.column)
        return item if values is None or item.value in values else replace(item, value="[not shown]")

    weak_slices = replace(
        weak_slices,
        slices=tuple(map(redact_slice, weak_slices.slices)),
        weak_periods=tuple(map(redact_slice, weak_slices.weak_periods)),
    )
    headline = slice_summaries.summarize_weak_slices(weak_slices, model)
    if not weak_slices.examined_count:
        return Slide(headline)
    weakest = next(iter(weak_slices.slices), None)
    column = weakest.column if weakest else (*weak_slices.date_columns, *weak_slices.columns)[0]
    slices = content.cache.query(measure_slices, run, column)
    if (public_values := list_public_values(column)) is not None:
        slices = replace(slices, slices=tuple(item for item in slices.slices if item.value in public_values))
    plotted = slices.select_largest(_MAX_PLOTTED_SLICES)
    highlighted = [item for item in slices.slices if weakest and item.value == weakest.value]
    if highlighted and highlighted[0] not in plotted:
        plotted[-1:] = highlighted

    def plot_chart(height: int = 340) -> go.Figure:
        return plot_slices(slices, plotted, run, weakest.value if weakest else None).update_layout(height=height)

    points = [slice_summaries.describe_stability(weak_slices, model)]
    return Slide(
        headline,
        chart=plot_chart if plotted else None,
        points=list(filter(None, points)),
        notes=slice_summaries.describe_slice_search(weak_slices),
    )


def build_baselines_slide(content: ReportContent, run: Run) -> Slide:
    """Return the comparison with other kinds of model, which trains them."""
    try:
        comparison = compare_baselines(run, content.cache, cross_validates=False)
    except InputError as error:
        return Slide("No other model could be compared.", points=[str(error)])

    def plot_chart(height: int = 340) -> go.Figure:
        return plot_baselines(comparison, run).update_layout(height=height)

    test_rows = format_count(run.evaluation.row_count, f"test {content.row_noun}")
    points = [
        *list_baseline_notes(comparison, run),
        f"All faced the same {test_rows}. The other models might gain a little from more tuning.",
    ]
    return Slide(summarize_baselines(comparison), chart=plot_chart, points=points)


def build_next_steps_slide(content: ReportContent) -> Slide:
    """Return the steps with the largest measured gain. `content.project` must have training rows."""
    model = content.model
    next_steps = _get_next_steps(content)
    assert next_steps is not None
    steps = [replace(step, log_losses=None) for step in next_steps.steps[:_MAX_LISTED_STEPS]]
    rows = [list(next_step_summaries.describe_step(step, model)) for step in steps]
    return Slide(
        headline=next_step_summaries.summarize_next_steps(next_steps, model, as_gain=True),
        table=[["Step", "Gain in a trial", "Why"], *rows] if rows else (),
        notes=next_step_summaries.describe_step_measurement(next_steps, model),
    )


def _select_plan(content: ReportContent, run: Run) -> AutomationPlan | None:
    """Return the plan for the `max_error` setting. If that is unset, prefer the default plan's alternative."""
    plan = plan_automation(content.cache, run)
    if plan and plan.alternative and run.model.settings.max_error is None:
        return plan.alternative
    return plan


def _get_next_steps(content: ReportContent) -> NextSteps | None:
    project = content.project
    if project is None or not project.study.has_training_rows:
        return None
    return content.cache.query(rank_next_steps, project.study, project.settings, project.edits)
