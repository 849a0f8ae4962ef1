"""Column importance, distribution charts, parameter tables and typical examples."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy, norm
from sklearn.metrics import mutual_info_score

from nbcore import NaiveBayes
from nbcore.charts.distributions import plot_column_distribution
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.inspection.feature_importance import rank_columns
from nbcore.inspection.representative_rows import build_typical_example
from nbcore.presentation.parameter_tables import build_column_parameter_table, count_column_parameter_rows
from nbcore.settings import Settings
from nbcore.training.study import Study

TIPS_STUDY = Study(SAMPLE_DATASETS["tips"].load_bytes())
TIPS_FRAME = pd.read_csv(io.BytesIO(SAMPLE_DATASETS["tips"].load_bytes()))
NO_SPLIT_SETTINGS = Settings(label="time", test_size=0)
# The fraction of a histogram bin that its bar covers.
BAR_WIDTH_FRACTION = 0.96


def test_rank_columns_scores_a_category_by_normalized_mutual_information():
    importances = dict(rank_columns(TIPS_STUDY.run(NO_SPLIT_SETTINGS.with_changes(alpha=0)).model))
    expected = mutual_info_score(TIPS_FRAME.day, TIPS_FRAME.time) / entropy(TIPS_FRAME.time.value_counts())
    assert next(iter(importances)) == "day"
    assert importances["day"] == pytest.approx(expected)


def test_rank_columns_scores_a_number_by_the_mutual_information_of_its_gaussians():
    model = NaiveBayes().fit([(-1, 5, 0), (1, 5, 1), (0, 5, 0), (4, 5, 1)], list("aabb")).model_
    x = np.linspace(-20, 20, 20001)
    densities = np.array([norm.pdf(x, 0, 1), norm.pdf(x, 2, 2)])
    conditional_entropy = np.average(entropy(densities, base=2), weights=densities.sum(axis=0))
    expected = pytest.approx(1 - conditional_entropy, abs=0.003)
    assert rank_columns(model) == [("column_1", expected), ("column_2", 0), ("column_3", 0)]


@pytest.mark.parametrize("transform", ["bell", "log"])
def test_distribution_chart_draws_histograms_and_gaussians_as_densities(transform):
    run = TIPS_STUDY.run(NO_SPLIT_SETTINGS.with_changes(shapes={"total_bill": transform}))
    figure = plot_column_distribution(run.model, "total_bill", run.training)
    histograms = list(figure.select_traces({"type": "bar"}))
    gaussians = list(figure.select_traces({"type": "scatter"}))
    assert [histogram.customdata.sum() for histogram in histograms] == TIPS_FRAME.groupby("time").size().tolist()
    for histogram, gaussian in zip(histograms, gaussians, strict=True):
        assert histogram.y.sum() * histogram.width / BAR_WIDTH_FRACTION == pytest.approx(1)
        assert np.trapezoid(gaussian.y, gaussian.x) == pytest.approx(1, abs=0.05)
        assert gaussian.x[gaussian.y.argmax()] == pytest.approx(np.average(histogram.x, weights=histogram.y), rel=0.02)


def test_parameter_table_lists_means_deviations_and_smoothed_probabilities():
    model = TIPS_STUDY.run(NO_SPLIT_SETTINGS).model
    table = build_column_parameter_table(model, list(model.kinds)).to_pandas()
    assert len(table) == count_column_parameter_rows(model)
    tip_parameters = table[table.column == "tip"][["mean", "standard deviation"]]
    tips_by_class = TIPS_FRAME.groupby("time").tip
    np.testing.assert_allclose(tip_parameters.T, [tips_by_class.mean(), tips_by_class.std(ddof=0)])
    # None of the 68 lunches is on a Saturday, and `day` has 4 values.
    saturday_lunch = table[(table.value == "Sat") & (table["class"] == "Lunch")].iloc[0]
    assert saturday_lunch["training rows"] == 0
    assert saturday_lunch["P(value | class)"] == pytest.approx(1 / (68 + 4))
    truncated_table = build_column_parameter_table(model, list(model.kinds), 5).to_pandas()
    assert truncated_table["training rows"].equals(table["training rows"][:5])


def test_typical_example_is_in_untransformed_units():
    model = TIPS_STUDY.run(NO_SPLIT_SETTINGS.with_changes(shapes={"total_bill": "log", "size": "bins"})).model
    values = build_typical_example(model, model.classes.index("Lunch")).values
    lunches = TIPS_FRAME[TIPS_FRAME.time == "Lunch"]
    assert (values["day"], values["size"], values["tip"]) == ("Thur", 2, pytest.approx(lunches.tip.mean()))
    assert values["total_bill"] == pytest.approx(np.exp(np.log(lunches.total_bill).mean()), rel=0.02)
