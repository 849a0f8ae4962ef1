"""`?` as no label, sets of labels, and `NA` as a category, in memory and in batches."""

import pyarrow as pa
import pytest

from nbcore import NaiveBayes
from nbcore.data.diagnostics.schema import LabelSetsCombined, LabelsMerged, LeakingColumnUsed
from nbcore.data.labels import NO_LABEL, encode_labels, match_labels
from nbcore.io.reader import read_table
from nbcore.model.column_mapping import ColumnMapping
from nbcore.schema.dataset_builder import build_dataset
from nbcore.settings import Settings
from nbcore.streaming.training import train_from_file

REGION_ROWS = "NA,x\nNA,x\nEU,y\nEU,y\nEU,x\n?,y\n"
REGION_ARFF = "@relation r\n@attribute region {NA,EU}\n@attribute label {x,y}\n@data\n" + REGION_ROWS


@pytest.mark.parametrize(
    "cells",
    [
        ["a#b", "b#a", "a"],
        ["a, b", "B,A", "a"],
        ["a + b", "b + a", "c"],
        ["['a', 'b']", "['b', 'a']", "['c']"],
        ['{"choices": ["a", "b"]}', '{"choices":["b","a"]}', "c"],
    ],
)
def test_encode_labels_ignores_order_of_label_sets(cells):
    classes, labels = encode_labels(pa.array(cells))
    assert len(classes) == 2 and labels[0] == labels[1]
    assert len(encode_labels(pa.array(cells), reader_version=1)[0]) == 3


@pytest.mark.parametrize("cells", [["1,2", "2,1"], ["C#", "C", "F#"], ["a b", "b a", "a"]])
def test_encode_labels_keeps_other_punctuated_labels_distinct(cells):
    assert len(encode_labels(pa.array(cells))[0]) == len(cells)


def test_match_labels_accepts_question_mark_as_class_of_version_1_model():
    assert match_labels(pa.array(["?", "b|a"]), ["a|b"]).tolist() == [NO_LABEL, 0]
    assert match_labels(pa.array(["?"]), ["a", "?"]).tolist() == [1]


@pytest.mark.parametrize(("reader_version", "expected"), [(2, ("a", "a#b")), (1, ("?", "a", "a#b", "b#a"))])
def test_training_in_batches_gives_same_classes_as_in_memory(tmp_path, reader_version, expected):
    path = tmp_path / "data.csv"
    path.write_text("text,label\n" + "one two,a#b\nthree four,a#b\nfive six,b#a\nseven,a\neight nine, ?\n")
    settings = Settings(reader_version=reader_version)
    dataset = build_dataset(read_table(path.read_bytes()), settings)
    result = train_from_file(path, settings)
    assert dataset.classes == result.model.classes == expected
    for diagnostics in (dataset.notes, result.notes):
        assert (LabelSetsCombined in map(type, diagnostics)) == (reader_version == 2)
        assert LabelsMerged not in map(type, diagnostics)


@pytest.mark.parametrize(
    ("text", "settings"), [("region,label\n" + REGION_ROWS, Settings(keep_na=("region",))), (REGION_ARFF, Settings())]
)
def test_na_is_category_in_training_and_scoring(tmp_path, text, settings):
    (path := tmp_path / "data").write_text(text)
    table = read_table(path.read_bytes())
    expected = ["NA", "NA", "EU", "EU", "EU", None]
    assert build_dataset(table, settings).features.categories["region"].to_pylist() == expected
    model = train_from_file(path, settings).model
    features, _ = ColumnMapping.from_table(table, model).extract_features(table.cells)
    assert features.categories["region"].to_pylist() == expected


def test_estimator_keeps_na_only_if_set():
    rows, labels = {"region": ["NA", "NA", "EU", "EU", "EU", "AS"]}, ["x", "x", "y", "y", "y", "y"]
    for keep_na, expected in (((), "y"), (("region",), "x")):
        model = NaiveBayes(keep_na=keep_na, kinds={"region": "category"}).fit(rows, labels)
        assert list(model.predict({"region": ["NA"]})) == [expected]


@pytest.mark.parametrize(("name", "is_used"), [("region", True), ("label_copy", False)])
def test_declared_attribute_that_separates_classes_is_used_with_warning(name, is_used):
    header = f"@relation r\n@attribute {name} {{NA,EU}}\n@attribute size real\n@attribute label {{x,y}}\n@data\n"
    rows = "".join(f"NA,{index}.5,x\nEU,{index}.25,y\n" for index in range(15))
    dataset = build_dataset(read_table((header + rows).encode()), Settings())
    assert (name in dataset.features.kinds) == (LeakingColumnUsed in map(type, dataset.notes)) == is_used
