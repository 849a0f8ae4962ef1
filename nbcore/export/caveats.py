"""The caveats that could change a decision to use the model."""

from collections.abc import Iterator

import numpy as np

from nbcore.data.diagnostics.base import Severity
from nbcore.data.diagnostics.quality import (
    DecisiveColumn,
    EmptyTestSet,
    LeakedTestRows,
    UnseenTestWords,
    UntrainedClasses,
)
from nbcore.data.diagnostics.schema import LeakingColumnUsed
from nbcore.diagnostics.row_groups import MISSING_VALUE, Grouping, group_rows
from nbcore.diagnostics.slices import find_weak_slices
from nbcore.export.content import ReportContent
from nbcore.formatting.numbers import format_percent
from nbcore.formatting.strings import format_count, format_quoted_list, quote_text
from nbcore.metrics.calibration import CalibrationCurve
from nbcore.presentation.briefing_summaries import describe_baseline_shortfall, describe_error_gap
from nbcore.presentation.diagnostics import format_diagnostic
from nbcore.training.run import Run

# These invalidate the test result. All other diagnostics are about data cleaning.
_DECISIVE_DIAGNOSTICS = (
    DecisiveColumn,
    EmptyTestSet,
    LeakedTestRows,
    LeakingColumnUsed,
    UnseenTestWords,
    UntrainedClasses,
)
_MIN_CLASS_SUPPORT = 5
_MIN_RECALL = 0.5
_MIN_TEST_ROW_COUNT = 100
_MAX_NAMED_CLASSES = 2
_SHORT_PERIOD_UNITS = {Grouping.HOUR: "hour", Grouping.DAY: "day"}


def iter_caveats(content: ReportContent) -> Iterator[str]:
    """Yield at least one caveat, by descending importance. Each is computed only when it is requested."""
    for diagnostic in content.diagnostics:
        if isinstance(diagnostic, _DECISIVE_DIAGNOSTICS) and diagnostic.severity > Severity.INFO:
            yield format_diagnostic(diagnostic)
    if content.run is None:
        yield "A model file holds no rows, so its data could not be checked."
    if run := content.evaluated_run:
        yield from _iter_test_caveats(content, run)
        yield from _iter_period_caveats(content, run)
    yield f"It knows only this data. On {content.row_noun}s unlike these, it may do worse."


def _iter_test_caveats(content: ReportContent, run: Run) -> Iterator[str]:
    metrics = run.evaluation
    class_names = content.model.display_names
    _, baseline = run.baseline
    lower_bound, upper_bound = metrics.accuracy_interval
    if lower_bound <= baseline.accuracy:
        yield describe_baseline_shortfall(run)
    if metrics.row_count < _MIN_TEST_ROW_COUNT:
        yield (
            f"The test has only {format_count(metrics.row_count, content.row_noun)}, so the true accuracy may be "
            f"anywhere from {format_percent(lower_bound, 0)} to {format_percent(upper_bound, 0)}."
        )
    recalls = metrics.true_positives / np.maximum(metrics.support, 1)
    weak_classes = [
        index
        for index in np.lexsort((-metrics.support, recalls))
        if metrics.support[index] >= _MIN_CLASS_SUPPORT and recalls[index] < _MIN_RECALL
    ]
    if missed_classes := [index for index in weak_classes if not recalls[index]]:
        names = format_quoted_list([class_names[index] for index in missed_classes], _MAX_NAMED_CLASSES)
        rows = format_count(int(metrics.support[missed_classes].sum()), f"test {content.row_noun}")
        yield f"It never caught {names}, in {rows}."
    elif weak_classes:
        index, *other_classes = weak_classes
        remark = f" It also misses most of {format_count(len(other_classes), 'other class', 'other classes')}."
        yield (
            f"It misses most of {quote_text(class_names[index])}, catching {metrics.true_positives[index]:,} of "
            f"{metrics.support[index]:,}.{remark if other_classes else ''}"
        )
    curve = CalibrationCurve.from_posteriors(run.test_posterior, run.training.test_labels, None)
    if curve.overall_test.prediction_count and curve.overall_test.is_overconfident:
        yield f"It is overconfident: {describe_error_gap(curve)}."


def _iter_period_caveats(content: ReportContent, run: Run) -> Iterator[str]:
    for column in find_weak_slices(run, content.cache).date_columns[:1]:
        groups = group_rows(run.training.dataset, column, run.model.settings)
        if unit := _SHORT_PERIOD_UNITS.get(groups.grouping):
            period = format_count(sum(value != MISSING_VALUE for value in groups.values), unit)
            yield f"The data covers only {period}, so it cannot show how the model fares in other weeks or seasons."
