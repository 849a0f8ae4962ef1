"""The comparison with logistic regression and gradient boosting."""

import json

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import log_loss

from nbcore import InputError, Settings, Study, compare_baselines
from nbcore.cli.main import run_command_line
from nbcore.presentation.baseline_summaries import list_baseline_notes, summarize_baselines
from tests.support.synthetic import build_noisy_message_csv
from tests.support.tables import generate_noise_texts, serialize_columns

SETTINGS = Settings(label="label")


def build_xor_csv(row_count=400):
    rng = np.random.default_rng(0)
    x, colors = rng.normal(size=row_count), rng.choice(["red", "blue"], row_count)
    gaps = np.where(rng.random(row_count) < 0.3, np.nan, rng.normal(size=row_count))
    return serialize_columns({"x": x, "color": colors, "gaps": gaps, "label": (x > 0) ^ (colors == "red")})


def test_gradient_boosting_wins_on_an_interaction():
    run = Study(build_xor_csv()).run(SETTINGS)
    comparison = compare_baselines(run)
    best, current = comparison.best_baseline, comparison.current
    assert (current.accuracy, current.log_loss) == pytest.approx((run.evaluation.accuracy, run.log_loss))
    assert best.accuracy > 0.95 and best.automation.coverage > 0.9
    assert best.log_loss == pytest.approx(log_loss(run.training.test_labels, comparison.fits[1].test_posterior))
    discordant = best.is_correct[best.is_correct != current.is_correct]
    assert best.compute_p_value(current) == pytest.approx(binomtest(discordant.sum(), len(discordant)).pvalue)
    assert summarize_baselines(comparison).startswith("Yes: gradient boosting gets")


def test_expired_time_budget_gives_a_result_and_a_note():
    run = Study(build_xor_csv()).run(SETTINGS)
    comparison = compare_baselines(run, timeout_seconds=1e-9)
    assert "Gradient boosting ran out of time; it might do better with longer." in list_baseline_notes(comparison, run)
    np.testing.assert_allclose(comparison.fits[1].test_posterior.sum(axis=1), 1)


def test_baselines_are_reused_after_alpha_changes():
    study = Study(build_noisy_message_csv())
    fits = compare_baselines(study.run(SETTINGS), study.cache).fits
    assert compare_baselines(study.run(SETTINGS.with_changes(alpha=0.1, calibrate=True)), study.cache).fits is fits


def test_table_with_text_an_empty_column_and_a_class_of_one_row():
    rng = np.random.default_rng(0)
    labels = np.array(["rare", *["a", "b"] * 50])
    columns = {f"x{index}": rng.normal(size=101) + 3 * (labels == "a") for index in range(4)}
    columns |= {"sparse": [1.5, *[None] * 100], "text": generate_noise_texts(101), "label": labels}
    settings = SETTINGS.with_changes(features=tuple(columns)[:-1], kinds={"sparse": "number"})
    comparison = compare_baselines(Study(serialize_columns(columns)).run(settings))
    assert [result.accuracy > 0.9 for result in comparison.baselines] == [True, True]


def test_comparison_needs_test_rows():
    with pytest.raises(InputError, match="test_size"):
        compare_baselines(Study(build_xor_csv()).run(SETTINGS.with_changes(test_size=0)))


def test_evaluate_prints_logistic_regression_for_text(tmp_path, capsys):
    path = tmp_path / "messages.csv"
    path.write_bytes(build_noisy_message_csv())
    run_command_line(["evaluate", str(path), "--baselines", "--json"])
    result = json.loads(capsys.readouterr().out)
    assert list(result["baselines"]) == ["logistic_regression"]
    assert result["baselines"]["logistic_regression"]["accuracy"] == pytest.approx(result["accuracy"], abs=0.05)
    assert 0 < result["baselines"]["logistic_regression"]["log_loss"] < np.log(2)
