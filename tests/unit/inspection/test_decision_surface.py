"""Decision surfaces and probability maps, checked against the classifier at each mesh point."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from nbcore import NaiveBayes
from nbcore.charts.axis_ticks import build_axis_ticks
from nbcore.data.edits import Edit
from nbcore.data.example import Example, convert_examples_to_features
from nbcore.data.labels import NO_PREDICTION
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.diagnostics.axis_selection import select_axis_columns
from nbcore.errors import InputError
from nbcore.inspection.decision_surface import MAX_MESH_STEPS, MIN_MESH_STEPS, FeaturePair
from nbcore.inspection.numeric_axis import NumericAxis
from nbcore.inspection.scatter_sample import ScatterSample
from nbcore.numerics import compute_posterior
from nbcore.settings import Settings
from nbcore.training.study import Study
from tests.support.assertions import KINDS, build_mixed_table, encode_csv

IRIS_FEATURES, IRIS_LABELS = load_iris(return_X_y=True, as_frame=True)
PETAL_COLUMNS = ["petal length (cm)", "petal width (cm)"]
PETAL_FEATURES = IRIS_FEATURES[PETAL_COLUMNS]
MIXED_STUDY = Study(encode_csv(build_mixed_table()))
TIPS_STUDY = Study(SAMPLE_DATASETS["tips"].load_bytes())


def score_mesh_as_rows(surface):
    """Return `Model.compute_log_scores` for one example at each mesh point, shape (y, x, classes)."""
    feature_pair = surface.feature_pair
    model = feature_pair.model
    examples = [
        feature_pair.build_example(x, y)
        for y in feature_pair.y.to_values(surface.y).tolist()
        for x in feature_pair.x.to_values(surface.x).tolist()
    ]
    encoded = model.encode_features(convert_examples_to_features(examples, model.kinds))
    return model.compute_log_scores(encoded).reshape(len(surface.y), len(surface.x), -1)


def list_heatmap_points(heatmap):
    return [(x, y) for y in heatmap.y for x in heatmap.x]


@pytest.mark.parametrize("fixed_values", [None, Example("win zebra", {"colour": "blue", "cost": 3.0})])
@pytest.mark.parametrize(
    "overrides",
    [
        {},
        {"shapes": {"cost": "log"}},
        {"shapes": {"cost": "bins", "size": "bins"}, "alpha": 0},
        {"shapes": {"size": "log", "cost": "bins"}, "threshold": 0.1},
        {"text_model": "complement"},
        {"priors": {"a2": 0.5, "a10": 0.5, "Spam": 0}},
    ],
)
def test_surface_equals_the_classifier_at_every_mesh_point(overrides, fixed_values):
    run = MIXED_STUDY.run(Settings(label="label", kinds=KINDS, **overrides))
    points = ScatterSample.from_train_test_data(run.training, "size", "cost")
    feature_pair = FeaturePair.from_columns(run.model, "size", "cost", points, fixed_values)
    surface = feature_pair.compute_surface(30)
    expected = score_mesh_as_rows(surface)
    np.testing.assert_allclose(np.moveaxis(surface.scores, 0, -1), expected, rtol=1e-12)
    np.testing.assert_allclose(np.moveaxis(surface.posterior, 0, -1), compute_posterior(expected), rtol=0, atol=1e-12)
    assert surface.predicted_classes.tolist() == run.model.predict_classes(expected).tolist()
    x = feature_pair.x.to_values(surface.x)[3]
    y = feature_pair.y.to_values(surface.y)[7]
    np.testing.assert_allclose(feature_pair.compute_log_factors(x, y).sum(axis=0), expected[7, 3], rtol=1e-12)


@pytest.mark.parametrize("extent", [50, 1e6, 1e100])
def test_surface_posterior_does_not_underflow_far_from_the_data(extent):
    # Each class has the larger variance in one column, so in the corners each column excludes a different class.
    model = NaiveBayes().fit([(-3, -1), (3, 1), (0, -2), (2, 2)], list("aabb")).model_
    axes = [NumericAxis.from_column(model, column) for column in model.kinds]
    surface = FeaturePair(*(axis.extend_to_value(extent).extend_to_value(-extent) for axis in axes)).compute_surface(40)
    expected = compute_posterior(score_mesh_as_rows(surface))
    np.testing.assert_allclose(np.moveaxis(surface.posterior, 0, -1), expected, atol=1e-9)
    np.testing.assert_allclose(surface.posterior.sum(axis=0), 1)
    assert set(surface.predicted_classes.ravel()) == {0, 1}


def test_surface_has_no_prediction_if_fixed_values_have_zero_probability():
    rows = [(0, 0, "x", "p"), (1, 1, "x", "p"), (2, 3, "y", "q"), (3, 2, "y", "q")]
    estimator = NaiveBayes(alpha=0, kinds={"column_3": "category", "column_4": "category"}).fit(rows, list("aabb"))
    fixed_row = (0, 0, "x", "q")
    example = estimator.explain(fixed_row).example
    surface = FeaturePair.from_columns(estimator.model_, "column_1", "column_2", fixed_values=example).compute_surface()
    assert (surface.predicted_classes == NO_PREDICTION).all()
    assert not surface.posterior.any()
    assert np.isfinite(estimator.probability_map(held=fixed_row, normalised=False).data[0].z).all()


@pytest.mark.parametrize("threshold", [None, 0.05])
def test_boundaries_lie_where_the_posterior_equals_the_threshold(threshold):
    estimator = NaiveBayes(catch="2", threshold=threshold).fit(PETAL_FEATURES[50:], IRIS_LABELS[50:])
    x, y = FeaturePair.from_columns(estimator.model_, *PETAL_COLUMNS).compute_surface().compute_boundaries()
    probabilities = estimator.predict_proba(np.column_stack([x, y])[~np.isnan(x)])[:, 1]
    assert len(probabilities) > 200
    np.testing.assert_allclose(probabilities, threshold or 0.5, atol=0.002)


def test_boundaries_are_unbroken_lines():
    model = NaiveBayes().fit(PETAL_FEATURES, IRIS_LABELS).model_
    surface = FeaturePair.from_columns(model, *PETAL_COLUMNS).compute_surface()
    x, y = surface.compute_boundaries()
    assert np.isnan(x).sum() <= 4
    assert np.nanmax(np.abs(np.diff(x))) <= surface.x[1] - surface.x[0]
    assert np.nanmax(np.abs(np.diff(y))) <= surface.y[1] - surface.y[0]


def test_surface_clamps_the_mesh_size():
    feature_pair = FeaturePair.from_columns(NaiveBayes().fit(IRIS_FEATURES, IRIS_LABELS).model_, *PETAL_COLUMNS)
    assert len(feature_pair.compute_surface(-5).x) == MIN_MESH_STEPS
    assert len(feature_pair.compute_surface(10**12).x) == MAX_MESH_STEPS
    many_class_model = NaiveBayes().fit(np.random.default_rng(0).random((1500, 2)), np.arange(1500) % 500).model_
    surface = FeaturePair.from_columns(many_class_model, *many_class_model.kinds).compute_surface(10**12)
    assert surface.scores.size <= 4_000_000


def test_feature_pair_metrics_equal_those_of_a_two_column_model():
    settings = Settings(label="smoker", shapes={"tip": "log", "total_bill": "bins"})
    run = TIPS_STUDY.run(settings)
    expected = TIPS_STUDY.run(settings.with_changes(features=("total_bill", "tip"))).evaluation.count_matrix.tolist()
    metrics = FeaturePair.from_columns(run.model, "tip", "total_bill").evaluate_test_rows(run.training)
    assert metrics.count_matrix.tolist() == expected
    assert run.evaluation.count_matrix.tolist() != expected


def test_select_axis_columns_skips_a_redundant_column():
    rng = np.random.default_rng(0)
    labels = np.arange(600) % 2
    strong = rng.normal(2 * labels)
    columns = {
        "noise": rng.normal(size=600),
        "strong": strong,
        "redundant": strong * 3 + rng.normal(0, 0.1, 600),
        "weak": rng.normal(1.3 * labels),
        "label": labels,
    }
    run = Study(pd.DataFrame(columns).to_csv(index=False).encode()).run(Settings(label="label"))
    assert set(select_axis_columns(run.model, None)) == {"strong", "redundant"}
    assert set(select_axis_columns(run.model, run.training)) in ({"strong", "weak"}, {"redundant", "weak"})
    assert select_axis_columns(run.model, run.training, y="noise") in (("strong", "noise"), ("redundant", "noise"))


def test_scatter_sample_includes_added_rows_and_excludes_dropped_rows():
    add_edit = Edit("teach", label="Lunch", example=Example(values={"total_bill": 99.0, "tip": 33.0}))
    run = TIPS_STUDY.run(Settings(label="time", test_size=0), (add_edit, Edit("drop", 0)))
    points = ScatterSample.from_train_test_data(run.training, "total_bill", "tip")
    assert (points.x[-1], points.y[-1]) == (99, 33)
    assert points.rows[0] == 1
    assert not points.is_sample


@pytest.mark.parametrize("transform", ["log", "bins"])
def test_axis_ticks_and_coordinates_agree_on_a_transformed_column(transform):
    run = TIPS_STUDY.run(Settings(label="time", shapes={"total_bill": transform}))
    values = ScatterSample.from_train_test_data(run.training, "total_bill", "tip").x
    axis = NumericAxis.from_column(run.model, "total_bill", values)
    coordinates = axis.to_coordinates(values)
    ticks = build_axis_ticks(axis)
    assert axis.low < coordinates.min() < coordinates.max() < axis.high
    assert len(ticks) >= 4
    for tick_coordinate, label in ticks.items():
        assert (coordinates <= tick_coordinate).tolist() == (values <= float(label)).tolist()
    round_trip_log_likelihood = axis.compute_log_likelihood(axis.to_values(coordinates))
    np.testing.assert_array_equal(round_trip_log_likelihood.round(9), axis.compute_log_likelihood(values).round(9))


def test_probability_map_matches_predict_proba_and_orients_the_axes():
    estimator = NaiveBayes().fit(IRIS_FEATURES, IRIS_LABELS)
    fixed_row = IRIS_FEATURES.iloc[60]
    figure = estimator.probability_map(
        *PETAL_COLUMNS, target=2, rows=IRIS_FEATURES, labels=IRIS_LABELS, held=fixed_row, steps=20
    )
    heatmap = figure.data[0]
    mesh = pd.DataFrame([fixed_row] * 20**2)
    mesh[PETAL_COLUMNS] = list_heatmap_points(heatmap)
    np.testing.assert_allclose(heatmap.z.ravel(), estimator.predict_proba(mesh)[:, 2], atol=1e-7)
    assert [figure.layout[axis].title.text for axis in ("xaxis", "yaxis")] == PETAL_COLUMNS
    assert sorted(figure.data[-2].x) == sorted(IRIS_FEATURES[PETAL_COLUMNS[0]])
    assert estimator.probability_map(three_d=True).data[0].type == "surface"


def test_probability_map_draws_sigma_ellipses_and_marks_misclassified_rows():
    estimator = NaiveBayes().fit(PETAL_FEATURES, IRIS_LABELS)
    figure = estimator.probability_map(*PETAL_COLUMNS, rows=IRIS_FEATURES, labels=IRIS_LABELS)
    setosa = PETAL_FEATURES[:50]
    ellipses = next(figure.select_traces({"name": "Ellipses"}))
    z_scores = (np.column_stack([ellipses.x, ellipses.y]) - setosa.mean().values) / setosa.std(ddof=0).values
    radii = np.hypot(*z_scores.T)
    assert set(radii[~np.isnan(radii)].round(9)) == {1, 2}
    misclassified_x = list(IRIS_FEATURES[PETAL_COLUMNS[0]][estimator.predict(IRIS_FEATURES) != IRIS_LABELS])
    assert misclassified_x
    assert list(next(figure.select_traces({"name": "Mistake"})).x) == misclassified_x


def test_unnormalized_probability_map_keeps_the_predictions_and_shades_by_joint_score():
    estimator = NaiveBayes().fit(PETAL_FEATURES, IRIS_LABELS)
    normalized = estimator.probability_map(normalised=True).data[0].z
    unnormalized = estimator.probability_map(normalised=False).data[0].z
    # The integer part of a heatmap value encodes the predicted class.
    assert np.array_equal(normalized.astype(int), unnormalized.astype(int))
    assert not np.allclose(normalized, unnormalized)
    heatmap = estimator.probability_map(*PETAL_COLUMNS, target=1, normalised=False, steps=20).data[0]
    joint = np.exp(estimator.predict_joint_log_proba(list_heatmap_points(heatmap))[:, 1])
    np.testing.assert_allclose(heatmap.z.ravel(), joint / joint.max(), atol=1e-7)
    assert float(heatmap.colorbar.ticktext[-1]) == pytest.approx(joint.max(), rel=0.05)


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({"x": "petal"}, "x is “petal”, which is not a number column"),
        ({"x": PETAL_COLUMNS[0], "y": PETAL_COLUMNS[0]}, "x and y are both .* two different columns"),
        ({"target": 7}, "target=7 is not a class"),
        ({"rows": IRIS_FEATURES}, "one label for each row"),
    ],
)
def test_probability_map_rejects_invalid_arguments(arguments, expected_message):
    with pytest.raises(InputError, match=expected_message):
        NaiveBayes().fit(IRIS_FEATURES, IRIS_LABELS).probability_map(**arguments)


def test_probability_map_rejects_a_text_model():
    with pytest.raises(InputError, match="two number columns that vary, but this model has 0"):
        NaiveBayes().fit(["lunch", "prize"], ["ham", "spam"]).probability_map()


@pytest.mark.parametrize(("offset", "is_nonnegative"), [(0, True), (-30, False)])
def test_axis_without_rows_starts_near_zero_for_positive_means(offset, is_nonnegative):
    data = "label,x\n" + "".join(f"{'ab'[row % 2]},{row + offset}\n" for row in range(60))
    model = Study(data.encode()).run(Settings(label="label", features=("x",), kinds={"x": "number"})).model
    assert (NumericAxis.from_column(model, "x").low > -10) == is_nonnegative
