"""The random split stays near the test share when duplicate groups are large."""

import numpy as np
import pytest

from nbcore.data.diagnostics.splitting import DuplicateGroupsRepacked, DuplicateGroupsSplit
from nbcore.diagnostics.data_quality import check_data_quality
from nbcore.presentation.diagnostics import format_diagnostic
from nbcore.settings import Settings
from nbcore.training.study import Study
from tests.support.diagnostics import get_diagnostic
from tests.support.tables import generate_noise_texts, serialize_columns

TEXTS = np.array(generate_noise_texts(400))


def build_study(text_indices, labels):
    return Study(serialize_columns({"text": TEXTS[text_indices], "label": labels}))


def count_shared_texts(run, text_indices):
    is_test = run.training.edited_split.is_test
    return len(set(text_indices[is_test]) & set(text_indices[~is_test]))


@pytest.mark.parametrize("seed", range(5))
def test_few_distinct_texts_are_split_by_row(seed):
    text_indices = np.arange(400) % 4
    labels = np.where((text_indices < 2) ^ (np.arange(400) % 41 == 40), "yes", "no")
    run = build_study(text_indices, labels).run(Settings(seed=seed))
    assert run.evaluation.row_count == 80
    assert run.evaluation.accuracy > 0.9
    assert len(set(run.training.fold_group_ids)) == 400
    diagnostic = get_diagnostic(check_data_quality(run), DuplicateGroupsSplit)
    assert "4 texts fill 400 rows" in format_diagnostic(diagnostic)


def test_one_large_group_stays_whole_and_never_distorts_the_share():
    text_indices = np.r_[np.zeros(150, int), np.arange(1, 351)]
    study = build_study(text_indices, ["a"] * 300 + ["b"] * 200)
    diagnostics = []
    for seed in range(20):
        run = study.run(Settings(seed=seed))
        assert 75 <= run.evaluation.row_count <= 125
        assert count_shared_texts(run, text_indices) == 0
        diagnostics += run.training.split_diagnostics
    assert {type(item) for item in diagnostics} == {DuplicateGroupsRepacked}
    assert "150 times" in format_diagnostic(diagnostics[0])


def test_small_classes_of_duplicates_are_tested_on_unseen_texts():
    text_indices = np.arange(240) // 2
    run = build_study(text_indices, [f"c{index // 2}" for index in text_indices]).run(Settings())
    assert 48 <= run.evaluation.row_count <= 60
    assert count_shared_texts(run, text_indices) == 0
    assert run.model.counts.class_counts.all()


def test_reader_version_1_keeps_large_groups_whole():
    text_indices = np.arange(400) % 4
    run = build_study(text_indices, text_indices // 2).run(Settings(reader_version=1))
    assert (count_shared_texts(run, text_indices), run.training.split_diagnostics) == (0, ())
