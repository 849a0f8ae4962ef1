from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from nbcore import InputError, Settings, Study
from nbcore.data.edits import Edit
from nbcore.data.table import RawTable
from nbcore.diagnostics.data_quality import check_data_quality
from nbcore.persistence.url_state import UrlState
from nbcore.presentation.diagnostics import format_diagnostic
from nbcore.training.leave_one_out.scorer import build_loo_scorer
from tests.support.tickets import build_tickets_csv

TICKETS = build_tickets_csv()
BY_TIME = Settings(split="time", split_column="sent")
BY_GROUP = Settings(split="group", split_column="customer")
BY_NAMES = Settings(split="column", split_column="split")
KEYS = st.lists(st.integers(0, 30), min_size=4, max_size=60).filter(lambda keys: len(set(keys)) > 1)
TEST_SIZES = st.floats(0.01, 0.95)


def run_split(cells, method, **options):
    rows = range(len(cells))
    table = pa.table({"label": ["ab"[row % 2] for row in rows], "text": [f"w{row % 3}" for row in rows], "key": cells})
    settings = Settings(label="label", kinds={"text": "text"}, split=method, split_column="key", **options)
    return Study(RawTable(table)).run(settings)


def get_audit_text(run):
    return " ".join(map(format_diagnostic, check_data_quality(run)))


@hypothesis_settings(max_examples=40)
@given(KEYS, TEST_SIZES, st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%b %d, %Y"]))
def test_every_test_row_is_later_than_every_training_row(days, test_size, date_format):
    cells = [f"{date(2024, 11, 20) + timedelta(3 * day):{date_format}}" for day in days]
    is_test = run_split(cells, "time", test_size=test_size, day_first=True).training.edited_split.is_test
    days = np.array(days)
    assert days[is_test].min() > days[~is_test].max()
    possible_errors = [abs((days >= day).mean() - test_size) for day in np.unique(days)[1:]]
    assert abs(is_test.mean() - test_size) == pytest.approx(min(possible_errors))


@hypothesis_settings(max_examples=40)
@given(KEYS, TEST_SIZES, st.integers(0, 99))
def test_no_group_is_on_both_sides(groups, test_size, seed):
    cells = [f"{'Customer' if row % 2 else 'customer'} {group}" for row, group in enumerate(groups)]
    is_test = run_split(cells, "group", test_size=test_size, seed=seed).training.edited_split.is_test
    groups = np.array(groups)
    assert 0 < is_test.sum() < len(groups)
    assert not set(groups[is_test]) & set(groups[~is_test])


def test_audit_states_the_period_and_the_undated_rows():
    assert "cover 4 months, from 1 Jan 2025 to 30 Apr 2025" in get_audit_text(Study(TICKETS).run(BY_TIME))
    run = run_split([*(f"2025-01-{day:02}" for day in range(1, 29)), "", "soon"], "time")
    assert run.training.test_rows.tolist() == list(range(22, 28))
    assert "gives no date for 2 rows (one holds “soon”)" in get_audit_text(run)


@pytest.mark.parametrize("settings", [BY_TIME, BY_GROUP, BY_NAMES])
def test_split_column_is_not_a_feature_even_if_selected(settings):
    features = ("text", settings.split_column)
    assert list(Study(TICKETS).run(settings.with_changes(features=features)).model.kinds) == ["text"]


@pytest.mark.parametrize("settings", [BY_TIME, BY_GROUP, BY_NAMES])
def test_excluding_a_class_moves_no_row(settings):
    study = Study(build_tickets_csv(teams=("billing", "login", "post")))
    before = study.run(settings).training
    after = study.run(settings.with_changes(class_map={"post": None})).training
    assert np.array_equal(after.edited_split.is_test, before.edited_split.is_test[before.labels != 2])


def test_leave_one_out_removes_the_whole_group():
    study = Study(TICKETS)
    run = study.run(BY_GROUP)
    scorer = build_loo_scorer(run)
    customers = np.array(run.training.dataset.cells["customer"].to_pylist())
    row = scorer.rows[0]
    drops = tuple(Edit("drop", int(member)) for member in np.flatnonzero(customers == customers[row]))
    assert len(drops) > 1
    expected = study.fork().get_model(BY_GROUP, drops).compute_log_scores(run.training.encoded.take_rows(scorer.rows))
    assert scorer.compute_log_scores()[0] == pytest.approx(expected[0])


def test_group_split_keeps_a_dominant_group_in_training():
    for seed in range(5):
        run = run_split(["big"] * 60 + [f"g{row}" for row in range(40)], "group", seed=seed)
        assert 18 <= len(run.training.test_rows) <= 22
        assert "too large to leave out whole" in get_audit_text(run)


def test_named_splits_are_pooled_until_selected():
    pooled = Study(TICKETS).run(Settings())
    assert "split" not in pooled.model.kinds
    assert "has its own splits in “split”" in get_audit_text(pooled)
    run = Study(TICKETS).run(BY_NAMES.with_changes(test_size=0))
    assert run.training.test_rows.tolist() == list(range(4, 120, 5))
    assert "also learns from its 24 validation rows" in get_audit_text(run)
    assert run_split(["Training", "train", "dev", "train"], "column").training.test_rows.tolist() == [2]


@pytest.mark.parametrize(
    ("changes", "expected_message"),
    [
        ({"split": "time"}, "needs a column"),
        ({"split_column": "sent"}, "has no effect"),
        ({"split": "time", "split_column": "nope"}, "no column called “nope”"),
        ({"split": "time", "split_column": "customer"}, "not dates"),
        ({"split": "column", "split_column": "customer"}, "not the name of a split"),
        ({"split": "group", "split_column": "label", "label": "label"}, "both the label and the split column"),
        ({"split": "time", "split_column": "sent", "test_file": "test.csv"}, "cannot be combined"),
    ],
)
def test_invalid_split_settings_are_input_errors(changes, expected_message):
    with pytest.raises(InputError, match=expected_message):
        Study(TICKETS).run(Settings(**changes))


def test_link_has_the_method_only_with_its_column_and_never_a_test_file():
    assert UrlState.from_settings(None, BY_GROUP).overrides == {}
    assert UrlState.from_settings(None, Settings(test_file="a.csv"), include_names=True).overrides == {}
    parameters = UrlState.from_settings(None, BY_GROUP, include_names=True).query_parameters
    assert UrlState.from_query_parameters(parameters).resolve_settings(Settings()) == BY_GROUP
    assert UrlState("own", {"split": "shuffle"}).resolve_settings(BY_GROUP) == Settings(split="shuffle")
