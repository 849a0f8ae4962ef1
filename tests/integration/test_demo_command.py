"""`nbexplain demo`: what the page holds, which model it carries, and what is refused."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from nbcore import NaiveBayes
from nbcore.cli.main import run_command_line
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.export.demo.variant import build_demo_variant
from nbcore.inspection.explanation import explain_example
from nbcore.persistence.project_file import open_project_from_path
from nbcore.settings import Settings
from nbcore.training.study import Study
from tests.support.count_tables import generate_count_table
from tests.support.demo_page import build_content, parse_payload, render_content
from tests.support.paths import FIXTURES, ROOT

INBOX = ROOT / "nbcore" / "data" / "inbox.csv"


@pytest.fixture
def run_demo(tmp_path, capsys):
    def run_command(path, *options):
        output_path = tmp_path / "demo.html"
        assert run_command_line(["demo", str(path), "-o", str(output_path), "--json", *options]) == 0
        return json.loads(capsys.readouterr().out), output_path.read_text(encoding="utf-8")

    return run_command


@pytest.fixture(scope="module")
def inbox_study():
    return Study(SAMPLE_DATASETS["inbox"].load_bytes())


def get_terms(html):
    return parse_payload(html)["text"]["likelihood"]["terms"]


def test_page_omits_private_terms_unless_all_terms(run_demo, tmp_path):
    rows = [
        f"{'ab'[row % 2]},{['good day', 'bad day'][row % 2]} only{row}x 07700900123,town{row % 3}" for row in range(60)
    ]
    path = tmp_path / "private.csv"
    path.write_text("\n".join(["label,text,town", *rows, *[f"a,good day again{row},Hamlet{row}" for row in range(5)]]))
    options = ["--label", "label", "--features", "text,town", "--kind", "text=text", "--kind", "town=category"]
    result, html = run_demo(path, *options)
    assert get_terms(html) == ["bad", "day", "good"]
    assert "Hamlet" not in html
    assert "07700900123" not in html

    full_result, full_html = run_demo(path, *options, "--all-terms")
    run = open_project_from_path(path, {"label": "label", "kinds": {"text": "text"}, "features": ["text"]}).run
    training_words = {word for row in run.training.train_rows for word in run.training.get_example(row).message.split()}
    assert get_terms(full_html) == sorted(training_words)
    assert "Hamlet" in full_html
    assert result["omitted_terms"] > len(training_words) - 3
    assert full_result["omitted_terms"] == 0


def test_public_model_is_the_model_without_its_rare_terms(inbox_study):
    settings = Settings(calibrate=True, max_error=0.05, banned=("free",))
    content = build_content(inbox_study, settings)
    variant = build_demo_variant(content)
    public_terms = variant.model.counts.term_counts.vocabulary.ids.keys()
    other_terms = content.model.counts.term_counts.vocabulary.ids.keys() - public_terms
    expected = inbox_study.run(settings.with_changes(banned=tuple(other_terms)))
    assert "free" in other_terms
    assert variant.run.test_posterior == pytest.approx(expected.test_posterior, abs=1e-9)
    assert variant.model.review_rule.min_log_odds == pytest.approx(expected.model.review_rule.min_log_odds)
    scores = f"gets {expected.evaluation.accuracy:.1%} right, and the full model {content.run.evaluation.accuracy:.1%}"
    assert scores in render_content(content)


def test_page_withholds_numbers_of_single_rows():
    values = np.random.default_rng(0).uniform(1000, 1030, (200, 2))
    labels = ["lone", *np.where(values[1:, 1] > 1012.5, "high", "low")]
    study = Study(pd.DataFrame({"label": labels, "x": values[:, 0], "y": values[:, 1]}).to_csv(index=False).encode())
    settings = Settings(label="label", features=("x", "y"), shapes={"y": "bins"}, calibrate=True)
    content = build_content(study, settings)
    private_numbers = [content.model.gaussians.mean[content.model.classes.index("lone"), 0]]
    private_numbers += content.model.counts.transforms["y"].edges
    assert private_numbers[0] == pytest.approx(values[0, 0])
    html, full_html = render_content(content), render_content(replace(content, includes_all_terms=True))
    assert [number for number in private_numbers if str(number) in html or str(number) not in full_html] == []
    assert "does without averages of only one or two rows and the exact edges of bins" in html

    # The stated score is that of the page's own model, which bins some test rows differently.
    variant = build_demo_variant(content)
    training = content.run.training
    expected = [explain_example(variant.model, training.get_example(row)).posterior for row in training.test_rows]
    assert variant.run.test_posterior == pytest.approx(np.array(expected))


def test_stemmed_model_is_offered_without_stemming(run_demo, inbox_study, tmp_path):
    (tmp_path / "settings.json").write_text('{"stem": "english", "banned": ["call"]}')
    result, html = run_demo(INBOX, "--all-terms", "--settings", str(tmp_path / "settings.json"))
    vocabulary = inbox_study.get_model(Settings()).counts.term_counts.vocabulary.ids
    banned_words = tuple(vocabulary.keys() & {"call", "calls", "called", "calling"})
    assert len(banned_words) > 1
    assert not set(banned_words) & set(get_terms(html))
    assert result["omitted_options"] == ["stem"]
    assert result["accuracy"] == inbox_study.run(Settings(banned=banned_words)).evaluation.accuracy
    assert result["full_accuracy"] == inbox_study.run(Settings(stem="english", banned=("call",))).evaluation.accuracy
    assert "does without stemming" in html


def test_model_file_keeps_its_cutoff_at_its_own_alpha(run_demo, tmp_path, capsys):
    model_path = tmp_path / "inbox.nbmodel"
    assert run_command_line(["train", str(INBOX), "-o", str(model_path), "--calibrate", "--max-error", "0.05"]) == 0
    capsys.readouterr()
    result, html = run_demo(model_path, "--text", "hello")
    payload = parse_payload(html)
    assert (result["accuracy"], payload["matrix"], payload["example"]["message"]) == (None, None, "hello")
    assert [step["alpha"] for step in payload["steps"] if "review" in step] == [1]
    assert all("calibration" in step for step in payload["steps"])
    assert run_demo(model_path, "--test-file", str(INBOX))[0]["accuracy"] > 0.8


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("version-1*.nbmodel")), ids=lambda path: path.name)
def test_saved_files_give_a_page(run_demo, path):
    payload = parse_payload(run_demo(path, "--all-terms")[1])
    assert [item["label"] for item in payload["classes"]] == list(open_project_from_path(path, {}).model.classes)


@pytest.mark.parametrize(
    ("source", "output_name", "message"),
    [
        ("stemmed", "demo.html", "cannot reproduce stemming"),
        ("imported", "demo.html", "cannot reproduce scikit-learn's analyzer"),
        ("rare", "demo.html", "--all-terms"),
        ("rare", "demo.pdf", "use .html"),
    ],
)
def test_inexact_or_empty_page_is_refused(tmp_path, capsys, source, output_name, message):
    rows = ["win a prize", "lunch at noon"], ["spam", "ham"]
    if source == "imported":
        model = NaiveBayes.from_sklearn(make_pipeline(TfidfVectorizer(), MultinomialNB()).fit(*rows))
    else:
        model = NaiveBayes(stem="english" if source == "stemmed" else None).fit(*rows)
    model.save(tmp_path / "model.nbmodel")
    assert run_command_line(["demo", str(tmp_path / "model.nbmodel"), "-o", str(tmp_path / output_name)]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / output_name).exists()


@pytest.mark.parametrize(("name", "max_bytes"), [("SMSSpamCollection", 500_000), ("banking77_train.csv", 2_000_000)])
def test_page_size(run_demo, real_data, name, max_bytes):
    result, html = run_demo(real_data / name, "--all-terms")
    assert result["bytes"] == len(html.encode()) < max_bytes


def test_public_model_of_a_count_table_keeps_repeated_words():
    frame, labels = generate_count_table()
    content = build_content(Study(frame.assign(label=labels).to_csv(index=False).encode()), Settings())
    variant, training = build_demo_variant(content), content.run.training
    assert variant.removed_term_count
    expected = [explain_example(variant.model, training.get_example(row)).posterior for row in training.test_rows]
    assert variant.run.test_posterior == pytest.approx(np.array(expected))
