"""The block-wise code for wide tables gives the results of the column-by-column definitions."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

from nbcore import NaiveBayes, Settings, Study
from nbcore.data import conversion
from nbcore.data.count_block import parse_count_matrix
from nbcore.data.diagnostics.quality import DecisiveColumn
from nbcore.data.number_parsing import (
    count_decimal_separators,
    parse_number_column,
    parse_number_columns,
    parse_plain_numbers,
)
from nbcore.diagnostics.data_quality import check_data_quality
from nbcore.errors import InputError
from nbcore.io import source
from nbcore.io.formula_escaping import escape_table_formulas
from nbcore.io.reader import read_table
from nbcore.model_selection.search import runner
from nbcore.model_selection.search.trials import SearchStage, SearchStep
from nbcore.schema import profiling
from nbcore.schema.row_sampling import sample_row_indices
from nbcore.schema.value_traits import TraitCache
from nbcore.streaming.file_prediction import predict_file
from nbcore.streaming.training import train_from_file
from tests.support.count_tables import generate_count_table


def generate_number_table(row_count=120, column_count=220):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 4, row_count)
    values = rng.normal(rng.normal(0, 0.3, (4, column_count))[labels]).round(3)
    values[rng.random(values.shape) < 0.02] = np.nan
    return pd.DataFrame(values).add_prefix("x").assign(label=np.array(list("abcd"))[labels])


def test_joined_blocks_keep_cells_and_line_numbers(monkeypatch):
    data = generate_number_table().to_csv(index=False).encode()
    expected = read_table(data).cells
    monkeypatch.setattr(source, "CHUNK_BYTES", 10_000)
    assert read_table(data).cells.equals(expected)
    lines = data.splitlines()
    lines[99] += b",1,2"
    with pytest.raises(InputError, match="100"):
        read_table(b"\n".join(lines))


def test_count_matrix_is_independent_of_cell_blocks(monkeypatch):
    frame, _ = generate_count_table()
    frame.iloc[3, 5] = 123
    cells = pa.table(
        {name: frame[name].astype(str).replace("0", "" if name == "w9" else "0").tolist() for name in frame}
    )
    monkeypatch.setattr(conversion, "_CELLS_PER_BLOCK", 100)
    matrix = parse_count_matrix(pa.concat_tables([cells[:30], cells[30:]]), list(frame))
    np.testing.assert_array_equal(matrix.toarray(), frame)


@pytest.mark.parametrize("marker", conversion.MISSING_VALUE_MARKERS)
def test_plain_numbers_accept_every_missing_marker(marker):
    text = pa.chunked_array([["skipped", "1.5", marker], [None, "-2", f" {marker}"]])
    np.testing.assert_array_equal(parse_plain_numbers(text[1:-1]), [1.5, np.nan, np.nan, -2])
    np.testing.assert_array_equal(parse_plain_numbers(text[1:]), [1.5, np.nan, np.nan, -2, np.nan])


@pytest.mark.parametrize(
    "cells",
    [
        ["1.5", "", "2", "NA", "?", "7", "8", "9"],
        ["007", "", "012", "5"],
        [1.0, None, 0.0],
        ["1", "NA", "null"],
        [" 07", "", " 08", "9"],
    ],
)
def test_incomplete_numbers_have_the_profile_of_their_distinct_values(cells):
    column = pa.chunked_array([cells * 10])
    [actual] = profiling.profile_table(pa.table({"x": column}), {})
    expected = profiling._profile_distinct_values("x", conversion.cast_to_strings(column), False, TraitCache())
    for name in ("non_null_count", "distinct_count", "labeled_count", "class_count", "is_code", "kind", "numbers"):
        np.testing.assert_array_equal(getattr(actual, name), getattr(expected, name), name)


def test_decimal_commas_after_many_points_are_counted():
    cells = [f"{index}.5" for index in range(11_000)] + [f"{index},5" for index in range(12_000)]
    assert count_decimal_separators(pa.table({"x": cells})).majority_separator == ","


@pytest.mark.parametrize("formula", ["-1+2", "-inf", "+nan", "\t-5", "=1"])
def test_formula_among_negative_numbers_is_escaped(formula):
    numbers = ["-1.5", "", "+2e3"] * 30
    escaped = escape_table_formulas(pa.table({"a": [*numbers, "-3"], "b": [*numbers, formula]}))
    assert escaped.to_pydict() == {"a": [*numbers, "-3"], "b": [*numbers, f"'{formula}"]}


def test_reasons_are_the_largest_terms_of_the_explanation(tmp_path):
    frame = generate_number_table()
    frame.to_csv(path := tmp_path / "rows.csv", index=False)
    model = train_from_file(path, Settings(priors="uniform")).model
    predict_file(model, path, output := tmp_path / "scored.csv")
    estimator = NaiveBayes.from_model(model)
    for row, reasons in enumerate(pd.read_csv(output)["reasons"][:10]):
        explanation = estimator.explain(frame.iloc[[row]])
        first, second = explanation.ranked_classes[:2]
        log_ratios = explanation.log_likelihoods[:, first] - explanation.log_likelihoods[:, second]
        names = [explanation.terms[index].feature for index in np.argsort(-log_ratios)[:3]]
        assert reasons == ", ".join(f"{name} = {frame[name][row]}" for name in names)


def test_decisive_column_survives_screening_in_a_wide_table():
    frame = generate_number_table(row_count=900)
    frame["x7"] = frame["label"].map(ord) * 20 + frame["x7"].fillna(0)
    diagnostics = check_data_quality(Study(frame.to_csv(index=False).encode(), "rows.csv").run(Settings()))
    assert [item.column for item in diagnostics if isinstance(item, DecisiveColumn)] == ["x7"]


def test_decisive_category_survives_screening():
    frame = generate_number_table(row_count=400, column_count=3)
    frame["shade"] = (frame["label"] + frame.index.map(lambda row: "xy"[row % 2])).mask(frame.index % 20 == 0)
    diagnostics = check_data_quality(Study(frame.to_csv(index=False).encode(), "rows.csv").run(Settings()))
    assert [item.column for item in diagnostics if isinstance(item, DecisiveColumn)] == ["shade"]


def test_joined_columns_parse_like_single_columns():
    plain = [["1", "2.5", "inf"], ["", "NA", "-3"], [" 4", "5", "?"]]
    for cells in (plain, [*plain, ["6", "$7", "none"]], [*plain, ["8", "9", "ten"]]):
        columns = [pa.chunked_array([values[:1], values[1:]]) for values in cells]
        expected = [parse_number_column(column, None) for column in columns]
        np.testing.assert_equal(list(parse_number_columns(columns, None)), expected)


def test_counts_after_rows_that_look_like_pixels_are_still_counts():
    frame, labels = generate_count_table(row_count=4000)
    frame.iloc[:20] = np.random.default_rng(0).integers(2, 256, (20, frame.shape[1]))
    assert NaiveBayes().fit(frame, labels).model_.has_fixed_vocabulary


def test_matrix_layouts_give_the_same_posteriors():
    frame, labels = generate_count_table(row_count=1200)
    values = frame.to_numpy()
    expected = NaiveBayes().fit(sparse.csr_array(values), labels).predict_proba(sparse.csr_array(values))
    layouts = np.ascontiguousarray(values), np.asfortranarray(values), np.repeat(values, 2, axis=1)[:, ::2]
    for rows in (frame, frame.astype({"w0": float}), *layouts):
        np.testing.assert_allclose(NaiveBayes().fit(rows, labels).predict_proba(rows), expected, atol=1e-12)
    model = NaiveBayes().fit(frame, labels)
    np.testing.assert_allclose(model.predict_proba(frame.iloc[:, ::-1]), expected, atol=1e-12)


def test_search_leaves_time_for_its_result(monkeypatch):
    clock = 0.0

    def iter_slow_steps():
        nonlocal clock
        for step_seconds in (2, 4, 8, 16, 32):
            yield 0.0, SearchStep(SearchStage.ALPHA)
            clock += step_seconds

    monkeypatch.setattr(runner, "time", type("Clock", (), {"monotonic": staticmethod(lambda: clock)}))
    study = Study(generate_number_table(column_count=2).to_csv(index=False).encode(), "rows.csv")
    search = runner.HyperparameterSearch(study, Settings())
    monkeypatch.setattr(search, "_iter_all_steps", iter_slow_steps)
    assert len(list(search.iter_steps(timeout_seconds=45))) == 4
    assert not search.build_result().is_complete


def test_long_cells_with_a_common_prefix_stay_distinct_in_a_profile():
    cells = [f"{'same words ' * 60}{index % 30}" for index in range(60)] + ["short", " Short", ""]
    [profile] = profiling.profile_table(pa.table({"x": cells}), {})
    assert (profile.distinct_count, profile.class_count, profile.non_null_count) == (32, 31, 62)


def test_number_with_one_sampled_nonzero_value_is_not_a_flag():
    values = np.zeros(20_000, int)
    sampled_rows = sample_row_indices(len(values))
    values[np.setdiff1d(np.arange(100), sampled_rows)[:5]] = [3, 80, 200, 17, 41]
    values[sampled_rows[0]] = 9
    [profile] = profiling.profile_table(pa.table({"pixel": values}), {})
    assert (profile.kind, profile.distinct_count) == ("number", 7)


def test_columns_with_the_same_answers_keep_their_own_profiles():
    cells = pa.table(
        {"a": ["no", "NA", "NA"], "b": ["NA", "no", "no"], "c": ["NA", "no", "no"], "text": ["NA", "no", "no"]}
    )
    assert [item.non_null_count for item in profiling.profile_table(cells, {}, keep_na={"c"})] == [1, 2, 3, 3]


def test_dense_flags_are_categories_and_sparse_flags_are_words():
    generator = np.random.default_rng(0)
    for density, expected_kinds in ((0.45, {"category"}), (0.05, {"count"})):
        flags = (generator.random((500, 120)) < density).astype(int)
        frame = pd.DataFrame(flags).add_prefix("q").assign(label=generator.choice(["a", "b"], 500))
        dataset = Study(frame.to_csv(index=False).encode(), "rows.csv").get_dataset(Settings())
        assert {role.kind for role in dataset.roles if role.kind} == expected_kinds
