"""Line-based formats: ARFF, fastText, LIBSVM, Orange, R's `write.table` and labeled lines."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import dump_svmlight_file

from nbcore.data.diagnostics.reading import RowWeightsIgnored
from nbcore.data.role_reasons import RoleReason
from nbcore.errors import InputError
from nbcore.io.reader import read_table
from nbcore.settings import Settings
from tests.support.diagnostics import get_diagnostic
from tests.support.tables import get_rows

ARFF_HEADER = "@relation r\n@attribute note string % free\n@attribute class { x , 'y z' } % last\n@data % rows\n"
MESSAGES = ["my card, sadly, is late", "write to help@example.org", "where is it", 'a "quoted" word', "ok", "pay now"]


def read_text(text, **settings):
    return read_table(text.encode(), "", Settings(**settings))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a,x % checked, twice", ["a", "x"]),
        ("a,x%checked", ["a", "x"]),
        ("'5 % off','y z' % it's fine", ["5 % off", "y z"]),
        ("50%,x", ["50%", "x"]),
        ("it's late,x % it's late", ["it's late", "x"]),
        ("'a b'   'y z'", ["a b", "y z"]),
        ("a x {2}", ["a", "x"]),
        ("a, x, {0.5} % weighted", ["a", "x"]),
        ("{0 a, 1 'y z'}, {3}", ["a", "y z"]),
        ("{0 '{3}'}", ["{3}", "x"]),
    ],
)
def test_read_arff_handles_comments_spaces_and_weights(line, expected):
    table = read_text(f"{ARFF_HEADER}{line}\n")
    assert (get_rows(table), table.declared_label) == ([expected], "class")


def test_read_arff_reports_weights_other_than_one():
    assert get_diagnostic(read_text(ARFF_HEADER + "a,x,{1}\nb,x,{4}\nc,x\n").notes, RowWeightsIgnored).row_count == 1


def test_read_arff_declares_no_label_if_last_attribute_is_not_nominal():
    assert read_text("@relation r\n@attribute k {x,y}\n@attribute n real\n@data\nx,1\n").declared_label is None


def test_read_arff_rejects_relational_attribute():
    with pytest.raises(InputError, match="Line 2 declares “bag” as relational"):
        read_text("@relation r\n@attribute bag relational\n@attribute n real\n@end bag\n@data\n'1'\n")


def test_read_fasttext_finds_labels_anywhere():
    text = "win cash __label__spam\nsee __label__b you __label__a\n__label__a\t__label__b hi\nno__label__here\n"
    expected = [["spam", "win cash"], ["a + b", "see you"], ["a + b", "hi"], ["", "no__label__here"]]
    assert get_rows(read_text(text)) == expected


def test_read_table_keeps_fasttext_labels_in_table_cells():
    assert read_text("1\t__label__a\thello there\n2\t__label__b\tgood day\n").format == "TSV"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@relation r\n@attribute k {x,y}\n@data\nx % late\n", [["x % late"]]),
        ("__label__b __label__a hi __label__c\n", [["a b", "hi __label__c"]]),
        ("0 1:0.5 2:1.5\n1 1:2.5 2:3.5\n", [["0", "1:0.5", "2:1.5"], ["1", "1:2.5", "2:3.5"]]),
    ],
)
def test_read_table_keeps_version_1_reading(text, expected):
    assert get_rows(read_text(text, reader_version=1)) == expected


@given(st.integers(0, 999), st.booleans(), st.booleans())
def test_read_libsvm_matches_scikit_learn(seed, is_count, zero_based):
    matrix = np.random.default_rng(seed).poisson(0.7, (8, 5)) * (1 if is_count else -0.37)
    matrix[0] = matrix[0] + 9
    dump_svmlight_file(matrix, np.arange(8) % 2, buffer := io.BytesIO(), zero_based=zero_based, comment="a comment")
    table = read_table(buffer.getvalue())
    assert table.cells["label"].to_pylist() == ["0", "1"] * 4
    np.testing.assert_allclose(np.transpose(table.cells.columns[1:]), matrix)
    assert set(table.declared_kinds.values()) == {"count" if is_count else "number"}


def test_read_libsvm_handles_query_ids_label_sets_and_high_indices():
    table = read_text("+1 qid:7 3:1 4000000000:2 # one\n2,1 qid:7 3:5\n-1\n", features=("feature_9",))
    assert table.cells.to_pydict() == {
        "label": ["1", "1 + 2", "-1"],
        "qid": ["7", "7", ""],
        "feature_3": [1, 5, 0],
        "feature_9": [0, 0, 0],
        "feature_4000000000": [2, 0, 0],
    }
    assert list(table.declared_exclusions) == ["qid"]


def test_read_libsvm_rejects_malformed_line_and_too_many_features():
    with pytest.raises(InputError, match="Line 10 is not a label followed by index:value"):
        read_text("1 1:2 2:3\n" * 9 + "0 1:abc\n")
    with pytest.raises(InputError, match="6,000 distinct feature indices"):
        read_text("1 " + " ".join(f"{index}:1" for index in range(6_000)))


def test_read_orange_declares_label_kinds_and_metadata():
    header = "kind\tgrade\theight\tname\tmass\nash oak\td\tcontinuous\tstring\tc\nclass\t\tunit=m\tmeta\ti\n"
    table = read_text(header + "ash\t1\t2.5\tone, two\t3\noak\t2\t3.5\tthree\t4\n")
    assert (table.cells.num_rows, table.declared_label) == (2, "kind")
    assert table.declared_kinds == {"kind": "category", "grade": "category", "height": "number", "mass": "number"}
    assert table.declared_exclusions == dict.fromkeys(["name", "mass"], RoleReason.DECLARED_METADATA)


@pytest.mark.parametrize("flags", ["class\tmeta", "class\tmeta include=True", "class"])
def test_read_orange_keeps_corpus_text(flags):
    table = read_text(f"topic\tbody\nd\tstring\n{flags}\na\thello there\nb\tgood day\n")
    assert (table.cells.num_rows, table.declared_exclusions) == (2, {})


@pytest.mark.parametrize("template", ["My trees\n\n{}\n{}\n{}\n", "{}\n{}\n\n{}\n", "# a comment\n{}\n{}\n{}\n"])
def test_read_orange_skips_titles_and_blank_rows(template):
    table = read_text(template.format("height\tkind", "c\td", "\tclass") + "1.5\tash\n2.5\toak\n" * 5)
    assert (table.cells.num_rows, table.declared_label) == (10, "kind")


def test_read_orange_parses_name_prefixes():
    table = read_text("cD#kind,C#height,mS#name\nash,1,a\noak,2,b\n")
    assert table.cells.column_names == ["kind", "height", "name"]
    assert (table.declared_label, list(table.declared_exclusions)) == ("kind", ["name"])


def test_read_table_does_not_mistake_data_for_orange_header():
    assert read_text("label,shape\nc,d\nm,i\nc,d\n").cells.num_rows == 3
    titled_table = read_text("My inbox,\n,\ntext,class\n" + "see you soon,ham\nwin a prize,spam\n" * 3)
    assert titled_table.cells.column_names == ["text", "class"]
    assert read_text("C#years,label\n1,a\n2,b\n").cells.column_names == ["C#years", "label"]


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
@pytest.mark.parametrize("row_name", ["{}", "car {}"])
def test_read_table_handles_r_row_names(separator, row_name):
    rows = [[row_name.format(index), text, f"{index}.5", "ab"[index % 2]] for index, text in enumerate(MESSAGES)]
    lines = [['"text"', '"size"', '"kind"']]
    lines += [[f'"{name}"', '"' + text.replace('"', '\\"') + '"', size, f'"{kind}"'] for name, text, size, kind in rows]
    table = read_text("".join(separator.join(line) + "\n" for line in lines))
    assert (table.cells.column_names, get_rows(table)) == (["column_1", "text", "size", "kind"], rows)
    assert table.declared_exclusions == {"column_1": RoleReason.ROW_NUMBER}


@pytest.mark.parametrize("labels", [("ham", "spam"), ("LOC:city", "NUM:date"), ("1", "-1"), ("खेल", "🙂")])
@pytest.mark.parametrize("template", ["{label} {text}\n", "{text}@{label}\r\n"])
@pytest.mark.parametrize("has_header", [False, True])
def test_read_table_splits_labeled_lines(labels, template, has_header):
    rows = [[label, text] for label in labels for text in MESSAGES]
    lines = [template.format(label=label, text=text) for label, text in [["label", "text"]] * has_header + rows]
    table = read_text("".join(lines))
    assert (get_rows(table), table.declared_label) == (rows, "label")


@pytest.mark.parametrize(
    "lines",
    [
        ["What is the fee", "How do I pay", "What a day it is", "How much"],
        ["thanks a lot @acme", "so late again today @zenith"],
        ["Order is late,delivery", "Invoice is wrong again,billing"],
        ["ash 1.5 2", "oak 2.5 3"],
    ],
)
def test_read_table_does_not_mistake_messages_or_tables_for_labeled_lines(lines):
    assert read_text("\n".join(lines * 5)).format == "CSV"


def test_read_table_splits_labeled_lines_only_at_known_classes():
    text = "alarm at six please\nweather in Oslo\n" * 5
    assert read_text(text, class_names={"alarm": "alarm"}).cells.num_columns == 2
    assert read_text(text, class_names={"spam": "spam"}).cells.num_columns == 1


def test_read_table_rejects_line_without_label():
    with pytest.raises(InputError, match="Line 21 does not end with @ and a label"):
        read_text("so good .@positive\nnot good at all .@negative\n" * 10 + "no label here\n")


def test_read_table_splits_labeled_lines_that_all_have_one_comma():
    table = read_text("profit rose , it said .@positive\nsales fell, it said .@negative\n" * 10)
    assert table.cells[:2].to_pydict() == {
        "label": ["positive", "negative"],
        "text": ["profit rose , it said .", "sales fell, it said ."],
    }
