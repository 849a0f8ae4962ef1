"""Calibration: its fit, its terms in explanations, and its persistence."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import log_loss

from nbcore import InputError, NaiveBayes, Settings, Study
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.inspection.explanation import explain_example
from nbcore.model.merge import reconfigure_model
from nbcore.persistence.model_file import load_model, serialize_model
from nbcore.training.calibration import fit_calibration
from tests.support.assertions import build_mixed_table, encode_csv

MIXED_CSV = encode_csv(build_mixed_table(150))
INBOX_CSV = SAMPLE_DATASETS["inbox"].load_bytes()


@settings(max_examples=25)
@given(
    text_model=st.sampled_from(["multinomial", "bernoulli", "complement"]),
    alpha=st.sampled_from([0.0, 0.1, 1.0]),
    features=st.sampled_from([None, ("text",), ("size", "colour")]),
    shapes=st.sampled_from([{}, {"size": "bins"}]),
    seed=st.integers(0, 3),
)
def test_explanation_terms_sum_to_calibrated_scores(text_model, alpha, features, shapes, seed):
    options = Settings(text_model=text_model, alpha=alpha, features=features, shapes=shapes, seed=seed, calibrate=True)
    run = Study(MIXED_CSV).run(options)
    loaded = load_model(serialize_model(run.model))
    for row, expected in zip(run.training.test_rows[:5], run.test_scores, strict=False):
        for model in (run.model, loaded):
            explanation = explain_example(model, run.training.get_example(row))
            assert explanation.terms[-1].kind == "correction"
            np.testing.assert_allclose(explanation.scores, expected, rtol=1e-9, atol=1e-9)


@settings(max_examples=5)
@given(seed=st.integers(0, 100))
def test_calibration_ignores_test_labels(seed):
    run = Study(MIXED_CSV).run(Settings(seed=seed))
    split = run.training.edited_split
    changed_labels = np.where(split.is_test, (split.labels + 1) % len(run.model.classes), split.labels)
    changed_training = replace(run.training, edited_split=replace(split, labels=changed_labels))
    assert fit_calibration(replace(run, training=changed_training)) == fit_calibration(run)


def test_four_copies_of_a_column_count_a_quarter_each():
    generator = np.random.default_rng(0)
    labels = generator.integers(0, 2, 4000)
    values = np.tile(generator.normal(labels), (4, 1)).T
    calibration = NaiveBayes(calibrate=True).fit(values, labels).model_.calibration
    assert list(calibration.column_weights.values()) == pytest.approx([0.25] * 4, abs=0.02)


def test_log_loss_matches_scikit_learn_and_falls_with_calibration():
    study = Study(INBOX_CSV)
    textbook_run = study.run(Settings(pairs=True))
    assert textbook_run.log_loss == pytest.approx(
        log_loss(textbook_run.training.test_labels, textbook_run.test_posterior)
    )
    assert study.run(Settings(pairs=True, calibrate=True)).log_loss < textbook_run.log_loss


def test_model_without_rows_keeps_its_calibration_but_cannot_gain_one():
    study = Study(INBOX_CSV)
    model = study.run(Settings(calibrate=True)).model
    assert reconfigure_model(model, model.settings.with_changes(alpha=5)).calibration == model.calibration
    textbook_model = reconfigure_model(model, model.settings.with_changes(calibrate=False))
    assert textbook_model.calibration is None
    with pytest.raises(InputError, match="calibrate needs the training rows"):
        reconfigure_model(textbook_model, model.settings)


def test_estimator_calibrates_with_unlabeled_rows_and_single_row_classes():
    messages = ["win cash", "win prize", "lunch now", "lunch soon", "other", "unlabeled"]
    model = NaiveBayes(calibrate=True).fit(messages, ["Spam", "Spam", "ham", "ham", "rare", None])
    assert model.model_.calibration.row_count == 4
    assert model.explain("win").posterior == pytest.approx(model.predict_proba(["win"])[0])
