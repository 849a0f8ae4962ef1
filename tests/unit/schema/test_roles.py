"""Label inference, column roles and cell parsing."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from nbcore.data.diagnostics.schema import (
    CaseVariantsKept,
    CategoriesMerged,
    ColumnsExcluded,
    DecimalMarkAmbiguous,
    LabelAmbiguous,
    LabelsMerged,
    LeakingColumnUsed,
    NonNumericCells,
    UnlabeledRowsDropped,
)
from nbcore.data.features import parse_features
from nbcore.data.labels import NO_LABEL, UNKNOWN_LABEL, encode_labels, match_labels
from nbcore.data.role_reasons import RoleReason
from nbcore.data.table import RawTable
from nbcore.errors import InputError
from nbcore.io.reader import read_table, read_table_from_path
from nbcore.schema.dataset_builder import build_dataset
from nbcore.settings import Settings
from tests.support.diagnostics import get_diagnostic

ROW_COUNT = 120
RNG = np.random.default_rng(0)
LABELS = RNG.choice(["no", "yes"], ROW_COUNT)
WORDS = ["lunch", "prize", "today", "call", "free", "home", "new_features", "cash"]
MESSAGES = [" ".join(RNG.choice(WORDS, 7)) for _ in range(ROW_COUNT)]
MEASUREMENTS = RNG.normal(size=ROW_COUNT).round(3)


def build_csv_dataset(text, **overrides):
    settings = Settings(**overrides)
    return build_dataset(read_table(text.encode(), "", settings), settings)


def build_text_dataset(columns, **overrides):
    """Build a dataset with a text column, the extra `columns` and a label column."""
    return build_csv_dataset(
        pd.DataFrame({"text": MESSAGES, **columns, "label": LABELS}).to_csv(index=False), **overrides
    )


def get_role(dataset, column):
    return next(role for role in dataset.roles if role.column == column)


def test_ambiguous_label_reports_alternatives(real_data):
    table = read_table_from_path(real_data / "agaricus-lepiota.data")
    ambiguous = get_diagnostic(build_dataset(table, Settings()).notes, LabelAmbiguous)
    assert "column_1" in (ambiguous.column, *ambiguous.alternatives)
    assert build_dataset(table, Settings(label="column_1")).classes == ("e", "p")


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("", range(ROW_COUNT), RoleReason.ROW_NUMBER),
        ("Unnamed: 0", RNG.permutation(999)[:ROW_COUNT], RoleReason.ROW_NUMBER),
        ("tweet_id", 570306133677760513 + RNG.permutation(ROW_COUNT) * 99991, RoleReason.IDENTIFIER),
        ("ref", [f"{RNG.integers(2**60):x}" for _ in MESSAGES], RoleReason.IDENTIFIER),
        ("when", [f"2015-02-{day % 9 + 10} 11:35:52 -0800" for day in range(ROW_COUNT)], RoleReason.TIMESTAMP),
        ("when", [f"Mon Apr 06 22:19:{day % 50 + 10} PDT 2009" for day in range(ROW_COUNT)], RoleReason.TIMESTAMP),
        ("when", [f"{day % 28 + 1}/1/2024" for day in range(ROW_COUNT)], RoleReason.TIMESTAMP),
        ("when", [f"December {day % 28 + 1}, 2017" for day in range(ROW_COUNT)], RoleReason.TIMESTAMP),
        (
            "when",
            [f"2024/01/{day % 28 + 1} 3:{day % 50 + 10}:00 PM GMT+1" for day in range(ROW_COUNT)],
            RoleReason.TIMESTAMP,
        ),
        ("when", [f"2024年1月{day % 28 + 1}日" for day in range(ROW_COUNT)], RoleReason.TIMESTAMP),
        ("when", [f"{day % 28 + 1}. März 2024" for day in range(ROW_COUNT)], RoleReason.TIMESTAMP),
        ("when", [f"Monday, May {day % 28 + 1}, 2024 at 9:30 AM" for day in range(ROW_COUNT)], RoleReason.TIMESTAMP),
        ("when", [f"{day % 28 + 1} Januar 2024 um 9:30" for day in range(ROW_COUNT)], RoleReason.TIMESTAMP),
        ("Customer No", np.arange(ROW_COUNT) * 37 % 1009, RoleReason.IDENTIFIER),
        ("rating", np.arange(ROW_COUNT) % 2 + 1 + 3 * (LABELS == "yes"), RoleReason.DUPLICATES_LABEL),
        ("why", np.where(LABELS == "no", np.resize(WORDS, ROW_COUNT), "none"), RoleReason.PRESENT_IN_ONE_CLASS),
        ("created_utc", 1_600_000_000 + RNG.integers(0, 50, ROW_COUNT), RoleReason.TIMESTAMP),
        ("query", ["NO_QUERY"] * ROW_COUNT, RoleReason.CONSTANT),
        ("extra", ["a", "b"] + [""] * (ROW_COUNT - 2), RoleReason.NEARLY_EMPTY),
        ("code", (LABELS == "yes") * 1, RoleReason.DUPLICATES_LABEL),
        ("why", np.where(LABELS == "no", RNG.choice(WORDS, ROW_COUNT), ""), RoleReason.PRESENT_IN_ONE_CLASS),
        ("label:confidence", RNG.random(ROW_COUNT), RoleReason.ANNOTATION_METADATA),
        ("handle", ["".join(RNG.choice(WORDS, 3)) for _ in MESSAGES], RoleReason.HIGH_CARDINALITY),
    ],
)
def test_roles_exclude_column_unless_selected(name, cells, reason):
    dataset = build_text_dataset({name: cells})
    column = dataset.cells.column_names[1]
    assert (dataset.label_column, dataset.features.kinds) == ("label", {"text": "text"})
    excluded = get_diagnostic(dataset.notes, ColumnsExcluded)
    assert get_role(dataset, column).reason is reason
    assert (excluded.columns, excluded.reason) == ((column,), reason)
    assert column in build_text_dataset({name: cells}, features=(column,)).features.kinds
    assert build_text_dataset({name: cells}, kinds={column: "category"}).features.kinds == {
        "text": "text",
        column: "category",
    }


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("strong", MEASUREMENTS + 100 * (LABELS == "yes"), "number"),
        ("odour", np.where(LABELS == "no", RNG.choice(["a", "b"], ROW_COUNT), "c"), "category"),
        ("flag", RNG.integers(0, 2, ROW_COUNT), "category"),
        ("store_id", RNG.integers(1, 6, ROW_COUNT), "category"),
        ("zip", RNG.choice(["01234", "02139", "90210"], ROW_COUNT), "category"),
        ("children", RNG.choice(["0", "1", "2", "3+"], ROW_COUNT), "category"),
        ("degree", RNG.choice(["Some college, no degree", "High school or less"], ROW_COUNT), "category"),
        ("price", [f"${value:,.2f}" for value in abs(MEASUREMENTS) * 9999], "number"),
        ("income", RNG.permutation(99_999)[:ROW_COUNT], "number"),
        ("weight", [f"{value:.1f} kg" for value in 70 + 9 * MEASUREMENTS], "number"),
        ("postcode", np.resize([94110, 10001, 60614], ROW_COUNT), "category"),
        ("rating", np.arange(ROW_COUNT) % 3 + 1 + 2 * (LABELS == "yes"), "number"),
        ("heat_index", RNG.integers(50, 150, ROW_COUNT), "number"),
        ("title", [" ".join(RNG.choice(WORDS, 2)) for _ in MESSAGES], "text"),
    ],
)
def test_roles_keep_feature_with_inferred_kind(name, cells, kind):
    assert build_text_dataset({name: cells}).features.kinds == {"text": "text", name: kind}


@pytest.mark.parametrize("header", [True, False])
def test_roles_keep_sorted_measurement(header):
    frame = pd.DataFrame({"salary": np.sort(RNG.permutation(99_999)[:ROW_COUNT]), "x": MEASUREMENTS, "label": LABELS})
    assert list(build_csv_dataset(frame.to_csv(index=False, header=header)).features.kinds.values()) == [
        "number",
        "number",
    ]


def test_label_inference_rejects_table_of_distinct_values():
    with pytest.raises(InputError, match="The label cannot be inferred"):
        build_csv_dataset(pd.DataFrame({"x": MEASUREMENTS, "z": MEASUREMENTS * 2}).to_csv(index=False))


def test_categories_merge_case_variants_of_words_but_not_codes():
    dataset = build_csv_dataset("sex,gene,label\nMale,AA,a\nmale,Aa,a\nMALE,aa,b\nmale,Aa,b\nfemale,aa,b\n")
    assert dataset.features.categories["sex"].to_pylist() == ["male"] * 4 + ["female"]
    assert dataset.features.categories["gene"].to_pylist() == ["AA", "Aa", "aa", "Aa", "aa"]
    merged, kept = get_diagnostic(dataset.notes, CategoriesMerged), get_diagnostic(dataset.notes, CaseVariantsKept)
    assert (merged.column, merged.variant, merged.canonical) == ("sex", "Male", "male")
    assert (kept.column, kept.first, kept.second) == ("gene", "AA", "Aa")


def test_encode_labels_merges_turkish_case_variants():
    assert encode_labels(pa.array(["iyi", "İyi", "iyi", "kızgın", "KIZGIN", "kızgın"]))[0] == ("iyi", "kızgın")


@pytest.mark.parametrize("name", [None, "Unnamed: 0", "__index_level_0__"])
@pytest.mark.parametrize("index", [np.arange(ROW_COUNT) % 70, RNG.permutation(999)[:ROW_COUNT]])
def test_roles_exclude_index_of_concatenated_or_sampled_frames(name, index):
    frame = pd.DataFrame({"x": MEASUREMENTS, "label": LABELS}, pd.Index(index, name=name))
    assert build_csv_dataset(frame.to_csv()).features.kinds == {"x": "number"}


def test_roles_exclude_encoded_label_despite_one_mismatch():
    codes = np.arange(ROW_COUNT) % 12
    frame = pd.DataFrame({"x": MEASUREMENTS, "iso": np.r_[5, codes[1:]], "label": [f"c{code}" for code in codes]})
    assert build_csv_dataset(frame.to_csv(index=False)).features.kinds == {"x": "number"}


def test_label_inference_prefers_label_to_one_hot_columns():
    frame = pd.DataFrame({"x": MEASUREMENTS, "label": ["a", "b", "c"] * (ROW_COUNT // 3)})
    dataset = build_csv_dataset(frame.join(pd.get_dummies(frame[["label"]], dtype=int)).to_csv(index=False))
    assert (dataset.label_column, dataset.features.kinds) == ("label", {"x": "number"})


def test_roles_treat_mixed_units_as_categories():
    assert (
        build_text_dataset({"weight": RNG.choice(["5 kg", "300 g", "2 kg"], ROW_COUNT)}).features.kinds["weight"]
        == "category"
    )


def test_roles_report_selected_leaking_column():
    dataset = build_text_dataset({"code": (LABELS == "yes") * 1}, features=("text", "code"))
    leak = get_diagnostic(dataset.notes, LeakingColumnUsed)
    assert (leak.column, leak.reason) == ("code", RoleReason.DUPLICATES_LABEL)


def test_label_inference_prefers_class_names_to_integer_codes():
    frame = pd.DataFrame({"label": LABELS, "text": MESSAGES, "label_num": (LABELS == "yes") * 1})
    dataset = build_csv_dataset(frame.to_csv())
    assert (dataset.label_column, dataset.features.kinds) == ("label", {"text": "text"})


@pytest.mark.parametrize(
    ("text", "label", "kinds"),
    [
        ("ham,lunch\nspam,prize", "column_1", {"column_2": "text"}),
        ("lunch,ham\nprize,spam", "column_2", {"column_1": "text"}),
        ("a,see you at lunch\nb,win a prize", "column_1", {"column_2": "text"}),
        ("label,text\nham,lunch\nham,lunch\nham,lunch\nspam,prize", "label", {"text": "text"}),
        ("label,text\n" + "ham,lunch\nspam,prize\n" * 50, "label", {"text": "text"}),
        ("colour,k\nred,a\nred,a\nblue,a\nblue,b", "k", {"colour": "category"}),
        ("x,k\n1,a\n1,a\n0,b\n4,b", "k", {"x": "number"}),
        ("x,z,k\n0,5,a\n2,5,a\n4,5,b\n6,5,b", "k", {"x": "number"}),
        ("x,z,k\n1,7,a\n2,5,a\n3,2,b\n4,3,b", "k", {"x": "number", "z": "number"}),
        ("x,y\n1.5,0\n2.5,0\n3.5,1\n4.5,1", "y", {"x": "number"}),
        ("id,text,k\n1,lunch today,a\n2,win cash,b", "k", {"text": "text"}),
    ],
)
def test_build_dataset_infers_schema_of_tiny_files(text, label, kinds):
    dataset = build_csv_dataset(text)
    assert (dataset.label_column, dataset.features.kinds) == (label, kinds)


def test_profiling_covers_last_rows_of_large_table():
    row_count = 30_000
    columns = {
        "late_typo": [*map(str, np.arange(row_count - 1) % 97), "oops"],
        "late_words": ["7"] * (row_count // 2) + list(RNG.choice(WORDS, row_count // 2)),
        "late_variation": ["a"] * (row_count - 1) + ["b"],
        "label": RNG.choice(["no", "yes"], row_count),
    }
    dataset = build_csv_dataset(pd.DataFrame(columns).to_csv(index=False))
    assert dataset.features.kinds == {"late_typo": "number", "late_words": "category", "late_variation": "category"}
    non_numeric = get_diagnostic(dataset.notes, NonNumericCells)
    assert (non_numeric.example, non_numeric.row_indices.tolist()) == ("oops", [row_count - 1])


def test_build_dataset_keeps_missing_value_markers_in_labels_and_text():
    dataset = build_csv_dataset("label,text\nNone,null\nNA,nan\n01,\n1,x y\n")
    assert set(dataset.classes) == {"None", "NA", "01", "1"}
    assert dataset.features.messages.to_pylist() == ["null", "nan", "", "x y"]


def test_build_dataset_merges_label_variants_and_drops_unlabeled_rows():
    dataset = build_csv_dataset("label,text\nham,a b\n ,c d\nHam ,e f\nham,g h\nspam,i j\n")
    assert (dataset.classes, dataset.labels.tolist()) == (("ham", "spam"), [0, 0, 0, 1])
    assert get_diagnostic(dataset.notes, UnlabeledRowsDropped).row_count == 1
    assert get_diagnostic(dataset.notes, LabelsMerged).row_indices.tolist() == [1]


def test_encode_labels_sorts_classes_in_natural_order():
    assert encode_labels(pa.array(["10", "b10", "2", "B2", "-1", "1"]))[0] == ("-1", "1", "2", "10", "B2", "b10")
    classes, codes = encode_labels(pa.array([2.0, None, 1.0, np.nan]))
    assert (classes, codes.tolist()) == (("1", "2"), [1, NO_LABEL, 0, NO_LABEL])


def test_match_labels_maps_variants_to_known_classes():
    labels = match_labels(pa.array([" HAM", "1.0", "01", None, ""]), ("1", "ham"))
    assert labels.tolist() == [1, 0, UNKNOWN_LABEL, NO_LABEL, NO_LABEL]


def test_deduplication_text_is_independent_of_features():
    columns = {"title": MESSAGES[::-1], "x": MEASUREMENTS}
    dataset = build_text_dataset(columns)
    assert dataset.deduplication_text is dataset.features.messages
    assert dataset.deduplication_text[0].as_py() == f"{MESSAGES[0]}\n{MESSAGES[-1]}"
    assert build_text_dataset(columns, features=("x",)).deduplication_text.equals(dataset.deduplication_text)


@pytest.mark.parametrize(
    ("cells", "overrides", "numbers", "is_ambiguous"),
    [
        (["1,5", "2.000,25"], {}, [1.5, 2000.25], False),
        (["1,5", "2.000"], {}, [1.5, 2000], False),
        (["1.5", "2,000"], {}, [1.5, 2000], False),
        (["1 234,5", "−2 €"], {}, [1234.5, -2], False),
        (["(1,200.50)", "12%"], {}, [-1200.5, 12], False),
        (["1,250", "2,500"], {}, [1.25, 2.5], True),
        (["1,250", "2,500"], {"decimal": "."}, [1250, 2500], False),
    ],
)
def test_build_dataset_parses_localized_numbers(cells, overrides, numbers, is_ambiguous):
    dataset = build_csv_dataset(f"x;label\n{cells[0]};a\n{cells[1]};b\n", **overrides)
    assert dataset.features.numbers.tolist() == [numbers]
    assert any(isinstance(note, DecimalMarkAmbiguous) for note in dataset.notes) == is_ambiguous
    new_features = parse_features(pa.table({"x": cells[1:]}), dataset.features.kinds, dataset.decimal_separator)
    assert new_features.numbers.tolist() == [numbers[1:]]


def test_parse_features_treats_typed_and_string_cells_equally():
    kinds = {"n": "number", "c": "category", "b": "category", "t": "text"}
    typed = {"n": [1.5, np.inf, None], "c": [1.0, 2.5, np.nan], "b": [True, False, None], "t": [7, None, 8]}
    text = {"n": [" 1.5", "inf", "?"], "c": ["1.0", " 2.5", "NA"], "b": ["TRUE", "False", ""], "t": ["7", "", "8"]}
    for columns in (typed, text):
        features = parse_features(pa.table(columns), kinds)
        np.testing.assert_equal(features.numbers, [[1.5, np.nan, np.nan]])
        assert features.categories["c"].to_pylist() == ["1", "2.5", None]
        assert features.categories["b"].to_pylist() == ["true", "false", None]
        assert features.messages.to_pylist() == ["7", "", "8"]


@pytest.mark.parametrize("column", [pa.nulls(2), pa.array([], pa.string()), pa.chunked_array([], pa.string())])
def test_parse_features_accepts_null_and_empty_columns(column):
    features = parse_features(pa.table(dict.fromkeys("nct", column)), {"n": "number", "c": "category", "t": "text"})
    assert np.isnan(features.numbers).sum() == features.categories["c"].null_count == len(column)
    assert features.messages.to_pylist() == [""] * len(column)


@pytest.mark.parametrize(
    ("text", "overrides", "expected_message"),
    [
        ("label,text\nham,a b\nham,c d\n", {}, "only one class, “ham”"),
        ("ham,see you at lunch\nham,call me new_features on\n", {}, "only one class, “ham”"),
        ("label,text\n,a b\n,c d\n", {"label": "label"}, "is empty"),
        ("text\nhello there\ngood day\n", {}, "only one column"),
        ("id,k,label\n1,x,a\n2,x,b\n", {}, "no usable feature"),
        ("label,text\na,b\nc,d\n", {"label": "nope"}, "no column called “nope”; the columns are “label” and “text”"),
        ("label,text\na,b\nc,d\n", {"label": "label", "features": ("label",)}, "both the label and a feature"),
        ("label,text\na,b\nc,d\n", {"kinds": {"text": "number"}}, "should hold numbers"),
        ("label,x\n" + "".join(f"c{n},{n % 7}\n" for n in range(501)), {"label": "label"}, "probably the wrong column"),
    ],
)
def test_build_dataset_error_names_cause(text, overrides, expected_message):
    with pytest.raises(InputError, match=expected_message):
        build_csv_dataset(text, **overrides)


def test_identifier_that_repeats_on_few_rows_is_excluded():
    generator = np.random.default_rng(0)
    customers = generator.integers(200, size=1000)
    columns = {
        "customer_id": [f"C{number:05}" for number in customers],
        "accountId": customers + 10_000,
        "store_id": generator.integers(12, size=1000),
        "amount": generator.normal(50, 10, 1000),
        "churn": generator.choice(["no", "yes"], 200)[customers],
    }
    dataset = build_dataset(RawTable(pa.table(columns)), Settings())
    assert dict(dataset.features.kinds) == {"store_id": "category", "amount": "number"}
