"""Queries with narrowed dependencies return fresh results, and are reused when only unrelated settings change."""

from dataclasses import astuple

import numpy as np
import pytest

from nbcore.diagnostics.assumptions import evaluate_column_treatment, find_distribution_violations
from nbcore.inspection.decision_surface import FeaturePair, evaluate_feature_pair
from nbcore.inspection.smoothing_paths import (
    compute_alpha_paths,
    compute_variance_floor_path,
    find_zero_probability_rows,
)
from nbcore.inspection.term_importance import search_terms
from nbcore.model_selection.validation_curve import evaluate_hyperparameter
from nbcore.settings import Settings
from nbcore.training.cache import Cache
from nbcore.training.leave_one_out.training_scores import score_training_rows
from nbcore.training.study import Study
from tests.support.assertions import KINDS, build_mixed_table, encode_csv

SETTINGS = Settings(label="label", kinds=KINDS)
DATA = encode_csv(build_mixed_table(200))
GRID = (0.01, 1.0)
SETTING_CHANGES = [
    {"alpha": 30.0},
    {"variance_floor": 5.0},
    {"threshold": 0.99},
    {"priors": "uniform"},
    {"text_model": "complement"},
    {"min_count": 30},
    {"banned": ("win",)},
    {"shapes": {"cost": "log"}},
    {"seed": 3},
]
QUERIES = {
    "leave-one-out scores": score_training_rows,
    "alpha curve": lambda cache, run: astuple(cache.query(evaluate_hyperparameter, run, "alpha", GRID)),
    "floor curve": lambda cache, run: astuple(cache.query(evaluate_hyperparameter, run, "variance_floor", GRID)),
    "alpha paths": lambda cache, run: [*map(astuple, cache.query(compute_alpha_paths, run.model, GRID).values())],
    "floor path": lambda cache, run: astuple(cache.query(compute_variance_floor_path, run.model, GRID)),
    "zero probability rows": lambda cache, run: cache.query(find_zero_probability_rows, run),
    "term search": lambda cache, run: cache.query(search_terms, run.model.text_likelihood, "n"),
    "violations": lambda cache, run: cache.query(find_distribution_violations, run.model, run.training),
    "column treatment": lambda cache, run: evaluate_column_treatment(cache, run, "cost", "bins").confusion,
    "feature pair": lambda cache, run: (
        cache.query(evaluate_feature_pair, FeaturePair.from_columns(run.model, "size", "cost"), run.training).confusion
    ),
}


@pytest.mark.parametrize("name", QUERIES)
def test_query_equals_uncached_result_after_a_setting_changes(name):
    query = QUERIES[name]
    study = Study(DATA)
    for changes in SETTING_CHANGES:
        query(study.cache, study.run(SETTINGS))
        run = study.run(SETTINGS.with_changes(**changes))
        np.testing.assert_equal(query(study.cache, run), query(Cache(), run), err_msg=str(changes))


def test_leave_one_out_scores_are_reused_after_the_threshold_changes():
    study = Study(DATA)
    scores = score_training_rows(study.cache, study.run(SETTINGS))
    assert score_training_rows(study.cache, study.run(SETTINGS.with_changes(threshold=0.9))) is scores


def test_validation_curve_is_reused_after_its_hyperparameter_changes():
    study = Study(DATA)
    curve = study.cache.query(evaluate_hyperparameter, study.run(SETTINGS), "alpha", GRID)
    run = study.run(SETTINGS.with_changes(alpha=0.01))
    assert study.cache.query(evaluate_hyperparameter, run, "alpha", GRID) is curve
