"""The public interface of release 0.1.0: Python names, settings, commands, links, scripts and files.

These tests import documented names only. Release 0.1.0 wrote the files in `tests/fixtures/released`; do not regenerate
them. Mappings and option lists are compared as subsets, so that later releases can add keys and options.
"""

import gc
import inspect
import json
import re
import runpy
import shutil
import sys
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd
import plotly.data
import plotly.graph_objects as go
import pytest
import streamlit as st
from sklearn import datasets
from streamlit.testing.v1 import AppTest

import nbcore
from nbcore import InputError, NaiveBayes, Settings, Study

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests" / "fixtures"


def read_fixture(name):
    return json.loads((FIXTURES / name).read_text(encoding="utf-8"))


COMMAND_CASES = read_fixture("released/commands.json")
LINK_CASES = read_fixture("released/links.json")
SETTING_DEFAULTS = read_fixture("released/default-settings.json")
VERSION_1 = read_fixture("version-1.json")

SETTING_VALUES = {
    "separator": [";", "tab"],
    "encoding": ["cp1251"],
    "header": [True, False],
    "sheet": ["Sheet2"],
    "decimal": [".", ","],
    "label": ["label"],
    "features": [("a", "b")],
    "kinds": [{"a": "text", "b": "number", "c": "category"}],
    "split": ["stratified", "shuffle"],
    "test_size": [0, 0.99],
    "seed": [0, 2**32 - 1],
    "tokenizer": ["words", "classic"],
    "pairs": [True],
    "ngrams": [(2, 6)],
    "stem": ["english"],
    "stop_words": ["en"],
    "fold": [True],
    "once": [True],
    "min_count": [2],
    "banned": [("free",)],
    "text_model": ["multinomial", "bernoulli", "complement"],
    "alpha": [0, 1e12],
    "priors": ["learnt", "uniform", {"ham": 0.75, "spam": 0.25}],
    "variance_floor": [1e-12, 100],
    "shapes": [{"a": "bell", "b": "log", "c": "bins"}],
    "catch": ["spam"],
    "threshold": [0.9],
    "class_names": [{"ham": "Inbox"}],
}
SETTING_OPTIONS = (
    "--label --features --kind --alpha --test-size --seed --split --tokenizer --text-model --settings "
    "--separator --encoding --header --no-header --sheet --decimal"
)
COMMAND_OPTIONS = {
    "": "--version --host --port --no-browser",
    "evaluate": "--json",
    "explain": "--json --text --row",
    "tune": "--json -o --output --seconds",
    "report": "--json -o --output --examples --text --row",
    "train": "--json -o --output --spark",
    "predict": "--json -o --output",
}
PARAMETER_NAMES = {
    "NaiveBayes": "alpha",
    "NaiveBayes.fit": "self X y",
    "NaiveBayes.partial_fit": "self X y classes",
    "NaiveBayes.merge": "self other",
    "NaiveBayes.predict": "self X",
    "NaiveBayes.predict_proba": "self X",
    "NaiveBayes.predict_log_proba": "self X",
    "NaiveBayes.predict_joint_log_proba": "self X",
    "NaiveBayes.score": "self X y",
    "NaiveBayes.explain": "self row",
    "NaiveBayes.get_params": "self deep",
    "NaiveBayes.probability_map": "self x y target",
    "NaiveBayes.save": "self path",
    "NaiveBayes.load": "path",
    "Study.of_path": "path settings",
    "Study.run": "self settings",
}
PAGE_URL_PATHS = [
    "",
    "learn",
    "data",
    "parameters",
    "explain",
    "evaluate",
    "map",
    "experiment",
    "present",
    "handouts",
    "keep",
    "score",
]


def assert_contains(actual, expected, path="result"):
    """Assert that `actual` equals `expected`, apart from float rounding and additional mapping keys."""
    if isinstance(expected, dict):
        assert expected.keys() <= actual.keys(), path
        for key, value in expected.items():
            assert_contains(actual[key], value, f"{path}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), path
        for index, value in enumerate(expected):
            assert_contains(actual[index], value, f"{path}[{index}]")
    else:
        assert actual == (pytest.approx(expected, rel=1e-9, abs=0) if isinstance(expected, float) else expected), path


def write_samples(directory):
    """Write the built-in samples as CSV files."""
    shutil.copy(ROOT / "nbcore" / "data" / "inbox.csv", directory)
    plotly.data.tips().to_csv(directory / "tips.csv", index=False)
    for name, label in (("iris", "species"), ("wine", "cultivar")):
        bunch = getattr(datasets, f"load_{name}")(as_frame=True)
        frame = bunch.data.assign(**{label: bunch.target_names[bunch.target]})
        frame.to_csv(directory / f"{name}.csv", index=False)


@pytest.fixture
def sample_directory(tmp_path, monkeypatch):
    write_samples(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run_command(monkeypatch, capsys):
    """A function that runs `python -m nbcore` in this process, checks the exit status and returns the output."""

    def run_module(*arguments, expected_status=0):
        # The entry point changes the import hooks and the garbage collector for the whole process.
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as exit_info:
            patch.setattr(sys, "argv", ["nbexplain", *map(str, arguments)])
            patch.setattr(sys, "meta_path", list(sys.meta_path))
            patch.setattr(gc, "disable", lambda: None)
            patch.setattr(gc, "freeze", lambda: None)
            runpy.run_module("nbcore", run_name="__main__")
        output = capsys.readouterr()
        assert exit_info.value.code == expected_status, output.err
        return output

    return run_module


def open_link(url):
    parts = urlsplit(url)
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120)
    app.query_params.update(parse_qsl(parts.query))
    # Before the first run, `switch_page` would run the page's script without `app.py`.
    app.run().switch_page(f"pages{parts.path}.py")
    app.query_params.update(parse_qsl(parts.query))
    assert not app.run().exception
    return app


def get_page_text(app):
    return re.sub(r"<[^>]*>", "", " ".join(element.proto.body for element in app.main.get("html")))


@pytest.mark.parametrize(("name", "parameter_names"), PARAMETER_NAMES.items())
def test_signature_starts_with_released_parameters(name, parameter_names):
    class_name, _, method_name = name.partition(".")
    owner, expected = getattr(nbcore, class_name), parameter_names.split()
    parameters = inspect.signature(getattr(owner, method_name) if method_name else owner).parameters
    assert list(parameters)[: len(expected)] == expected


def test_spark_signatures_start_with_released_parameters():
    pytest.importorskip("pyspark")
    from nbcore.spark import fit, predict

    # Annotations are not evaluated, because they may name types that are imported only for type checking.
    assert fit.__code__.co_varnames[:2] == ("frame", "label")
    assert predict.__code__.co_varnames[:2] == ("model", "frame")


def test_estimator_has_released_members():
    model = NaiveBayes(alpha=0.5).fit(["win a prize", "lunch at noon"], ["spam", "ham"])
    explanation = model.explain("prize prize zebra")
    (term,) = explanation.terms
    assert model.classes_.tolist() == ["ham", "spam"]
    assert model.get_params() == {"alpha": 0.5}
    assert (term.feature, term.kind, term.value, term.times) == ("prize", "word", None, 2)
    np.testing.assert_allclose(term.log_likelihood, 2 * np.log([0.5 / 6, 1.5 / 6]))
    np.testing.assert_allclose(explanation.scores, np.log(0.5) + term.log_likelihood)
    np.testing.assert_allclose(explanation.posterior, [0.1, 0.9])
    assert explanation.prediction == explanation.as_dict()["prediction"] == "spam"
    assert len(explanation.ignored) == 1
    np.testing.assert_allclose(model.set_params(alpha=1).predict_proba(["prize prize"]), [[0.2, 0.8]])


def test_probability_map_accepts_released_keywords():
    features, labels = datasets.load_iris(return_X_y=True, as_frame=True)
    model = NaiveBayes().fit(features, labels)
    options = {"rows": features, "labels": labels, "held": features.iloc[60], "normalised": False, "three_d": True}
    figure = model.probability_map("sepal length (cm)", "petal width (cm)", target=2, steps=20, height=600, **options)
    assert isinstance(figure, go.Figure)
    assert figure.layout.height == 600
    assert "surface" in {trace.type for trace in figure.data}


def test_study_evaluation_matches_command(sample_directory):
    evaluation = Study.of_path("inbox.csv", Settings()).run(Settings()).evaluation
    expected = COMMAND_CASES["inbox"]["commands"][0]["result"]
    assert (evaluation.accuracy, evaluation.confusion.tolist()) == (expected["accuracy"], expected["confusion"])


def test_invalid_input_raises_value_error_or_exits_with_status_2(sample_directory, run_command):
    assert issubclass(InputError, ValueError)
    with pytest.raises(InputError):
        Settings(alpha=-1)
    output = run_command("evaluate", "inbox.csv", "--alpha=-1", expected_status=2)
    assert (output.out, len(output.err.splitlines())) == ("", 1)


@pytest.mark.parametrize(("name", "default"), SETTING_DEFAULTS.items())
def test_setting_keeps_default_and_values(name, default):
    assert json.loads(json.dumps(getattr(Settings(), name))) == default
    for value in SETTING_VALUES[name]:
        assert getattr(Settings(**{name: value}), name) == value


@pytest.mark.parametrize(("command", "options"), COMMAND_OPTIONS.items())
def test_command_help_lists_released_options(command, options, run_command):
    help_text = run_command(*command.split(), "--help").out
    assert set(f"{options} {SETTING_OPTIONS}".split()) <= set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", help_text))


@pytest.mark.parametrize("case", COMMAND_CASES.values(), ids=COMMAND_CASES)
def test_commands_return_released_results(case, sample_directory, run_command):
    Path("settings.json").write_text(json.dumps(case["settings"]))
    for command in case["commands"]:
        result = json.loads(run_command(*command["arguments"], "--json").out)
        # The wording of notes may change, so only their key is compared.
        assert set(command["keys"]) <= result.keys()
        assert_contains(result, command["result"], command["arguments"][0])
    assert_contains(pd.read_csv("scored.csv").iloc[0].to_dict(), case["first_scored_row"])


def test_saved_script_prints_released_accuracy(sample_directory, capsys):
    # The suffix keeps formatters and refactoring tools from rewriting the script.
    namespace = runpy.run_path(str(FIXTURES / "released" / "reproduce.py.txt"))
    expected = read_fixture("released/reproduce.json")
    assert float(capsys.readouterr().out) == expected["accuracy"]
    assert namespace["run"].evaluation.confusion.tolist() == expected["confusion"]
    np.testing.assert_allclose(namespace["run"].model.prior, expected["prior"], rtol=1e-12)


@pytest.mark.parametrize("file_name", ["version-1.nbmodel", "version-1-work.nbmodel"])
def test_version_1_file_gives_released_posterior(file_name, run_command):
    row = {"text": VERSION_1["row"]["message"], **VERSION_1["row"]["values"]}
    result = json.loads(run_command("explain", FIXTURES / file_name, "--row", json.dumps(row), "--json").out)
    assert_contains(result["posterior"], VERSION_1["posterior"])
    posterior = NaiveBayes.load(FIXTURES / file_name).predict_proba([row])
    np.testing.assert_allclose(posterior, [[value for _, value in sorted(VERSION_1["posterior"].items())]], rtol=1e-9)


def test_version_1_work_gives_released_evaluation(run_command):
    result = json.loads(run_command("evaluate", FIXTURES / "version-1-work.nbmodel", "--json").out)
    assert_contains(result, read_fixture("released/version-1-work.json"))


def test_navigation_has_released_url_paths(monkeypatch):
    url_paths, create_page = [], st.Page

    def record_page(*arguments, **keywords):
        page = create_page(*arguments, **keywords)
        url_paths.append(page.url_path)
        return page

    monkeypatch.setattr(st, "Page", record_page)
    assert not AppTest.from_file(ROOT / "app.py", default_timeout=120).run().exception
    assert set(PAGE_URL_PATHS) <= set(url_paths)


@pytest.mark.parametrize("case", LINK_CASES.values(), ids=LINK_CASES)
def test_released_link_opens_with_its_parameters(case):
    app = open_link(case["url"])
    assert case["text"] in get_page_text(app)
    assert not app.switch_page("pages/handouts.py").run().exception
    shared_parameters = dict(parse_qsl(urlsplit(app.code[0].value).query))
    assert_contains(shared_parameters, case["shared_parameters"])
