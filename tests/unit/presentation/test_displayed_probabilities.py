"""The waterfall, stepper, receipt, deck and headline agree with the model."""

import html
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.special import expit, logit

from nbcore.charts.waterfall import plot_waterfall
from nbcore.data.example import Example, convert_examples_to_features
from nbcore.export.content import ReportContent
from nbcore.export.slides import PREDICTION_TOPIC, STEPS_TOPIC, create_slide_builders
from nbcore.formatting.numbers import format_odds, format_percent
from nbcore.inspection.explanation import explain_example
from nbcore.numerics import compute_posterior
from nbcore.presentation.score_breakdown import build_score_breakdown_rows, build_score_breakdown_table
from nbcore.presentation.stepper import build_breakdown_steps
from nbcore.presentation.summaries import summarize_prediction
from tests.support.strategies import KINDS, build_run, generate_columns, generate_example, seeds

class_counts = st.sampled_from([2, 3, 5, 12])


def build_case(seed, class_count, threshold):
    """Return a run, an explanation, and the posterior from the model's batch scoring, which no renderer uses."""
    columns = generate_columns(seed, row_count=5 * class_count + 1, class_count=class_count)
    run = build_run(columns, KINDS, threshold=threshold, catch=f"c{seed % class_count}")
    model, example = run.model, generate_example(seed)
    scores = model.compute_log_scores(model.encode_features(convert_examples_to_features([example], model.kinds)))
    explanation = explain_example(model, example)
    assume(len(explanation.top_classes) == 1)
    return run, explanation, compute_posterior(scores)[0]


def assert_percent_equal(text, probability):
    # A tie in the last displayed digit may round either way.
    candidates = np.clip(probability * np.array([1 - 1e-9, 1 + 1e-9]), 1e-9, 1 - 1e-9)
    assert html.unescape(text) in set(map(format_percent, candidates))


def assert_waterfall_matches(figure, explanation, posterior):
    predicted_class = explanation.top_classes[0]
    prior_text, *_, posterior_text = figure.layout.yaxis2.ticktext
    assert_percent_equal(prior_text, explanation.model.prior[predicted_class])
    assert_percent_equal(posterior_text, posterior[predicted_class])
    assert html.unescape(posterior_text) in summarize_prediction(explanation)
    bars = figure.data[0]
    assert bars.base[-1] == figure.layout.shapes[0].x0
    assert bars.x[-1] > -1e-9
    if "&#37;" in figure.layout.xaxis.ticktext[0]:
        assert expit(bars.base[0] + bars.x[0]) == pytest.approx(explanation.model.prior[predicted_class])
        assert expit(bars.base[-1] + bars.x[-1]) == pytest.approx(posterior[predicted_class])


def assert_receipt_matches(rows, classes, model, posterior):
    cells_by_label = {label: cells for label, *cells in rows}
    assert list(map(float, cells_by_label["Prior"][1::3])) == pytest.approx(model.prior[classes], rel=1e-3)
    for text, class_index in zip(cells_by_label["Posterior"][2::3], classes, strict=True):
        assert_percent_equal(text, posterior[class_index])


@given(seeds, class_counts, st.sampled_from([None, 0.01, 0.3, 0.95]), st.integers(0, 10))
def test_every_displayed_prior_and_posterior_is_the_models(seed, class_count, threshold, contrast_offset):
    run, explanation, posterior = build_case(seed, class_count, threshold)
    model = run.model
    predicted_class, *other_classes = explanation.ranked_classes
    classes = [predicted_class, other_classes[contrast_offset % len(other_classes)]]

    assert_waterfall_matches(plot_waterfall(explanation, classes[1], max_contributions=2), explanation, posterior)
    prior_step, *_, posterior_step = build_breakdown_steps(explanation, classes)
    for step, expected in ((prior_step, model.prior), (posterior_step, posterior)):
        for line, class_index in zip(step.lines, classes, strict=True):
            assert line.posterior == pytest.approx(expected[class_index])
            assert_percent_equal(line.posterior_text, expected[class_index])
    assert_receipt_matches(build_score_breakdown_rows(explanation, classes), classes, model, posterior)
    log_values = build_score_breakdown_table(explanation, classes)[f"{model.classes[classes[1]]}: log"].to_numpy()
    assert np.exp(log_values[[0, -1]]) == pytest.approx([model.prior[classes[1]], posterior[classes[1]]])

    builders = create_slide_builders(ReportContent("data", model, run, explanation.example))
    assert_waterfall_matches(builders[PREDICTION_TOPIC]().chart(), explanation, posterior)
    _, first_row, *_, last_row = builders[STEPS_TOPIC]().table
    for row, expected in ((first_row, model.prior), (last_row, posterior)):
        if class_count == 2:
            assert_percent_equal(row[-1], expected[predicted_class])
        else:
            log_odds = np.log(expected[predicted_class] / expected[other_classes[0]])
            assert row[-1] in {format_odds(log_odds + error, is_rounded=True) for error in (-1e-9, 1e-9)}


@given(seeds, class_counts, st.sampled_from([0.01, 0.3, 0.95]))
def test_threshold_is_drawn_where_the_prediction_changes(seed, class_count, threshold):
    run, explanation, posterior = build_case(seed, class_count, threshold)
    positive_class = run.model.positive_class_index
    is_positive = posterior[positive_class] >= threshold
    figure = plot_waterfall(explanation, None if is_positive else positive_class)
    sign = 1 if is_positive else -1
    assert figure.layout.shapes[0].x0 == pytest.approx(sign * logit(threshold))
    bars = figure.data[0]
    assert expit(sign * (bars.base[-1] + bars.x[-1])) == pytest.approx(posterior[positive_class])

    status = f"{'reaches' if is_positive else 'under'} the {threshold:.0%} threshold"
    assert status in html.unescape(plot_waterfall(explanation).layout.xaxis.title.text)
    last_step = build_breakdown_steps(explanation, [positive_class])[-1]
    assert (last_step.lines[0].threshold, last_step.lines[0].threshold_text) == (threshold, status)
    assert last_step.note.endswith(f"the verdict is “{explanation.prediction}”.")
    assert build_score_breakdown_rows(explanation, [positive_class])[-1] == ["Threshold", "", "", status]


def test_headline_reason_is_measured_against_all_other_classes():
    # "lost" separates two classes from eight; only "is" separates those two.
    messages = {"card": "lost is", "phone": "lost was"} | {f"other{index}": "fee is" for index in range(8)}
    model = build_run({"label": list(messages) * 3, "text": list(messages.values()) * 3}).model
    explanation = explain_example(model, Example("is lost"))
    assert summarize_prediction(explanation).endswith("mostly because of “lost”.")
    unsmoothed_model = replace(model, settings=model.settings.with_changes(alpha=0))
    assert "“lost”" in summarize_prediction(explain_example(unsmoothed_model, Example("is lost")))
