"""The demo page, opened from disk in Chromium: its scorer against Python's, and its controls."""

import csv
import io
import json
import random
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

from nbcore import NaiveBayes
from nbcore.charts.waterfall import plot_waterfall
from nbcore.data.example import Example
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.export.content import ReportContent
from nbcore.export.demo.site import write_site
from nbcore.export.demo.variant import build_demo_variant
from nbcore.inspection.explanation import explain_example
from nbcore.io.reader import read_table_from_path
from nbcore.persistence.project_file import open_project_from_path
from nbcore.presentation.summaries import summarize_prediction
from nbcore.settings import Settings
from nbcore.training.study import Study
from tests.support.demo_page import build_content, render_content, score_examples, select_alpha

TOLERANCE = 1e-9
ODDS_PATTERN = re.compile(r" \(odds of .*? to 1\)")
# Latin, Cyrillic, Chinese, Thai and Arabic, each with the name of its text column.
TEXT_FILES = {
    "spam.csv": "v2",
    "ru_chatbot_intents_train.csv": "phrase",
    "sib200_bul_Cyrl_train.tsv": "text",
    "waimai_10k.csv": "review",
    "wisesight_test.jsonl": "texts",
    "AJGT.xlsx": "Feed",
}
TEXT_FRAGMENTS = [
    *"aAzZ19_'’＇.,-!$€£ßẞİıſΣςΐǅﬁ½²٣९Ａｶﾞー好吃のカเำๆ😀❤👩💻🏽🇫🇷𠀀𝐀ﷺ\ua7f1\U00016ea0",
    *"    \t\n\x1c\x85\xa0\u3000\ufeff\u00ad\u200b\u200c\u200d\ufe0f\u0301\u0307\u0e48",
    *(
        "the",
        "и",
        "www.",
        "HTTPſ://",
        "http://",
        "1,000.5",
        "ΟΔΟΣ",
        "ʕΣ",
        "aʰΣ",
        "__proto__",
        "constructor",
        "</script>",
    ),
]
TEXT_SETTINGS = {
    "multinomial": {},
    "classic": {"tokenizer": "classic", "fold": True, "ngrams": (2,), "pairs": True, "text_model": "complement"},
    "bernoulli": {"text_model": "bernoulli", "stop_words": "en", "fold": True, "pairs": True, "priors": "uniform"},
    "ngrams": {"ngrams": (2, 4), "once": True, "min_count": 2, "banned": ("the", "好"), "stop_words": "ru"},
}
MARKUP = '</script><!--<img src=x onerror="window.injected = true">'


def encode_csv(header, rows):
    text = io.StringIO()
    csv.writer(text).writerows([header, *rows])
    return text.getvalue().encode()


@pytest.fixture(scope="module")
def page(browser):
    """A page that must raise no error, and request nothing but the files that the tests open."""
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    page = context.new_page()
    errors, requests = [], []
    page.on("pageerror", lambda error: errors.append(error.stack))
    page.on("request", lambda request: request.is_navigation_request() or requests.append(request.url))
    yield page
    context.close()
    assert (errors, requests) == ([], [])


@pytest.fixture
def open_demo(page, tmp_path):
    def open_content(content):
        path = tmp_path / "demo.html"
        path.write_text(render_content(content), encoding="utf-8")
        page.goto(path.as_uri())
        return page

    return open_content


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("site")
    write_site(output_directory)
    return output_directory


@pytest.fixture(scope="module")
def messages(real_data):
    """Seeded messages in every script of the real files, and random strings of unusual characters."""
    generator = random.Random(0)
    messages = ["".join(generator.choices(TEXT_FRAGMENTS, k=generator.randint(1, 14))) for _ in range(240)]
    for name, column in TEXT_FILES.items():
        cells = read_table_from_path(real_data / name, Settings()).cells[column].drop_null().to_pylist()
        messages += [" ".join(cell.splitlines())[:120] for cell in generator.sample(cells, 25)]
    return messages


@pytest.fixture(scope="module")
def text_study(messages):
    # Random labels keep the posteriors away from 0 and 1, where a wrong term would not show.
    generator = random.Random(1)
    return Study(encode_csv(["label", "text"], [(generator.choice("abc"), message) for message in messages]))


@pytest.fixture(scope="module")
def inbox_study():
    return Study(SAMPLE_DATASETS["inbox"].load_bytes())


def list_examples(run, count):
    return [run.training.get_example(row) for row in run.training.test_rows[:count].tolist()]


def assert_page_matches_model(page, model, examples, *, compares_verdicts=False):
    for example, (posterior, verdict, needs_review) in zip(examples, score_examples(page, examples), strict=True):
        expected = explain_example(model, example)
        assert posterior == pytest.approx(expected.key_by_class(expected.posterior), abs=TOLERANCE), example
        assert needs_review == expected.needs_review, example
        if compares_verdicts:
            assert ODDS_PATTERN.sub("", verdict) == ODDS_PATTERN.sub("", summarize_prediction(expected))


@pytest.mark.parametrize("overrides", TEXT_SETTINGS.values(), ids=TEXT_SETTINGS)
def test_posteriors_match_python_in_every_script(open_demo, text_study, messages, overrides):
    settings = Settings(label="label", kinds={"text": "text"}, alpha=20, test_size=0, **overrides)
    page = open_demo(build_content(text_study, settings, all_terms=True))
    examples = [Example(message) for message in ["", *messages]]
    assert_page_matches_model(page, text_study.get_model(settings), examples)
    select_alpha(page, 0)
    assert_page_matches_model(page, text_study.get_model(settings.with_changes(alpha=0)), examples[::10])


@pytest.mark.parametrize(
    "overrides",
    [
        {"calibrate": True, "max_error": 0.03, "threshold": 0.8, "class_names": {"ham": "wanted"}},
        {"text_model": "bernoulli", "pairs": True, "priors": {"ham": 0.9, "spam": 0.1}},
        {"text_model": "complement", "calibrate": True},
    ],
    ids=["decision", "bernoulli", "complement"],
)
def test_verdicts_follow_settings_and_alpha(open_demo, inbox_study, overrides):
    settings = Settings(**overrides)
    page = open_demo(build_content(inbox_study, settings, all_terms=True))
    for alpha in (1, 0.03):
        run = inbox_study.run(settings.with_changes(alpha=alpha))
        select_alpha(page, alpha)
        assert_page_matches_model(page, run.model, [Example("zzz"), *list_examples(run, 30)], compares_verdicts=True)
        expected_counts = f"{run.evaluation.correct_count} of {run.evaluation.row_count}"
        expect(page.locator("#accuracy-counts")).to_contain_text(expected_counts)


@pytest.mark.parametrize("all_terms", [True, False], ids=["all terms", "public terms"])
def test_posteriors_match_python_for_every_column_kind(open_demo, all_terms):
    generator = np.random.default_rng(0)
    labels = generator.integers(3, size=240)
    columns = {
        "label": np.array(["__proto__", MARKUP, "no"])[labels],
        "note": [" ".join(generator.choice(["red", "green", "blue", f"w{row}"], 2)) for row in range(240)],
        "bell": np.where(generator.random(240) < 0.1, np.nan, generator.normal(labels)),
        "skewed": generator.lognormal(labels) * generator.choice([-1, 1, 1], 240),
        "binned": generator.poisson(3 + labels),
        "constant": 1,
        MARKUP: [
            f"rare{row}" if row % 20 == 0 else [MARKUP, "b", "c"][(labels[row] + row % 2) % 3] for row in range(240)
        ],
    }
    study = Study(pd.DataFrame(columns).to_csv(index=False).encode())
    kinds = {"note": "text", MARKUP: "category"} | dict.fromkeys(["bell", "skewed", "binned", "constant"], "number")
    shapes = {"skewed": "log", "binned": "bins"}
    settings = Settings(label="label", features=tuple(kinds), kinds=kinds, shapes=shapes, calibrate=all_terms)
    content = build_content(study, settings, all_terms=all_terms, title=MARKUP)
    page = open_demo(replace(content, example=Example(MARKUP, {MARKUP: MARKUP})))
    expect(page.locator("textarea")).to_have_value(MARKUP)
    expect(page.locator("header .caption")).to_have_text(MARKUP)
    for view in page.get_by_role("radio").all():
        view.check()
    assert page.evaluate("[window.injected, document.scripts.length]") == [None, 2]
    assert page.locator("img").count() == 1
    examples = [Example(), Example(values={"bell": 1e200}), *list_examples(content.run, 48)]
    assert_page_matches_model(page, build_demo_variant(content).model, examples)


def test_posteriors_match_python_for_count_columns(open_demo):
    generator = np.random.default_rng(0)
    names = ["Free", "free", "new york", "new", "c++", "好吃"]
    rows = [["ab"[row % 2], *generator.poisson(1, len(names))] for row in range(60)]
    study = Study(encode_csv(["label", *names], rows))
    content = build_content(study, Settings(label="label", kinds=dict.fromkeys(names, "count")), all_terms=True)
    assert content.model.has_fixed_vocabulary
    examples = [Example("FREE in New  York, new c++ 好吃"), Example("Free"), *list_examples(content.run, 10)]
    assert_page_matches_model(open_demo(content), content.model, examples)


@pytest.mark.parametrize("kind", ["gaussian", "categorical"])
def test_posteriors_match_imported_table_model(open_demo, tmp_path, kind):
    generator = np.random.default_rng(0)
    labels = generator.integers(2, size=80)
    if kind == "gaussian":
        frame = pd.DataFrame(generator.normal(labels, size=(2, 80)).T, columns=["x", "y"])
        original = GaussianNB(var_smoothing=0.1).fit(frame, labels, sample_weight=generator.random(80))
    else:
        frame = pd.DataFrame(generator.choice(np.array(["a", "b", None]), (80, 2)), columns=["x", "y"])
        original = make_pipeline(OrdinalEncoder(encoded_missing_value=2), CategoricalNB()).fit(frame, labels)
    NaiveBayes.from_sklearn(original).save(tmp_path / "imported.nbmodel")
    model = open_project_from_path(tmp_path / "imported.nbmodel", {}).model
    page = open_demo(ReportContent("imported", model, None))
    examples = [Example(values=row.dropna().to_dict()) for _, row in frame[:15].iterrows()]
    actual = [list(posterior.values()) for posterior, _, _ in score_examples(page, examples)]
    np.testing.assert_allclose(actual, original.predict_proba(frame[:15]), rtol=0, atol=TOLERANCE)


def assert_accessible(page):
    violations = Axe().run(page).response["violations"]
    assert [(item["id"], item["nodes"]) for item in violations if item["impact"] in ("serious", "critical")] == []


def test_text_page_works_by_keyboard(page, site_directory, inbox_study):
    page.goto((site_directory / "index.html").as_uri())
    page.get_by_role("link", name="Inbox").press("Enter")
    page.locator("textarea").fill("free")
    page.keyboard.type(" prize")
    expect(page.locator("output")).to_contain_text("Spam")
    expect(page.locator("#message .text .word")).to_have_text(["free", "prize"])
    expect(page.get_by_role("rowheader")).to_have_text(["Prior", "free", "prize", "Posterior"])
    assert_accessible(page)

    page.get_by_role("radio", name="Waterfall").press("ArrowRight")
    page.locator("textarea").press_sequentially(" lunch")
    expect(page.locator("#stepper .title bdi")).to_have_text("lunch")
    page.emulate_media(color_scheme="dark")
    assert_accessible(page)

    page.get_by_role("button", name="“free”").press("Enter")
    page.get_by_role("slider", name="Alpha").press("ArrowLeft")
    run = inbox_study.run(Settings(alpha=0.7))
    likelihood = run.model.text_likelihood
    spam_count = likelihood.term_counts.counts[1, likelihood.term_counts.vocabulary.ids["free"]]
    denominator = f"{likelihood.denominator_counts[1]:,} + 0.7 × {likelihood.vocabulary_size:,}"
    expect(page.locator(".fraction:visible").first.locator("span")).to_have_text([f"{spam_count} + 0.7", denominator])
    page.emulate_media(color_scheme="light")
    assert_accessible(page)

    page.get_by_role("radio", name="Look up a word").press("ArrowRight")
    page.get_by_role("slider", name="Alpha").press("End")
    expected_counts = inbox_study.run(Settings(alpha=100)).evaluation.count_matrix[:, :2]
    expect(page.locator("#confusion td b")).to_have_text([str(count) for count in expected_counts.ravel()])
    assert_accessible(page)


@pytest.mark.parametrize("message", ["free lunch", "free prize cash " * 20])
def test_waterfall_has_the_library_labels_in_odds_and_in_points(open_demo, inbox_study, message):
    content = build_content(inbox_study, Settings(), all_terms=True)
    page = open_demo(content)
    page.locator("textarea").fill(message)
    figure = plot_waterfall(explain_example(content.model, Example(message)))
    expect(page.locator("#waterfall .track span")).to_have_text(list(figure.data[0].text))
    expect(page.locator(".axis-title")).to_have_text(figure.layout.xaxis.title.text)


def test_lookup_lists_every_class_on_request(open_demo):
    study = Study(encode_csv(["label", "text"], [(f"c{row % 12}", f"shared word{row}") for row in range(48)]))
    page = open_demo(build_content(study, Settings(label="label", kinds={"text": "text"}), all_terms=True))
    page.get_by_role("radio", name="Look up a word").check()
    page.get_by_role("searchbox").fill("shar")
    expect(page.locator("#lookup")).to_contain_text("does not know “shar”")
    page.locator("#lookup").get_by_role("button", name="shared").click()
    expect(page.locator("#lookup tbody tr")).to_have_count(10)
    page.get_by_role("button", name="Show all 12 classes").click()
    expect(page.locator("#lookup tbody tr")).to_have_count(12)


def test_map_works_in_a_sandboxed_frame_on_a_phone(page, site_directory):
    host_path = site_directory / "host.html"
    host_path.write_text('<iframe sandbox="allow-scripts" src="iris.html" width="390" height="1000"></iframe>')
    page.set_viewport_size({"width": 420, "height": 1050})
    page.goto(host_path.as_uri())
    frame = page.frame_locator("iframe")
    expect(frame.locator("output")).to_contain_text("Virginica")
    frame.locator("#map-point").drag_to(frame.locator("#map-plot"), target_position={"x": 20, "y": 250})
    expect(frame.locator("output")).to_contain_text("Setosa")
    # The cell under the point has the color of the verdict.
    color = frame.locator("canvas").evaluate(
        "canvas => [...canvas.getContext('2d').getImageData(0.06 * canvas.width, 0.92 * canvas.height, 1, 1).data]"
    )
    assert color[:3] == pytest.approx([0x2B, 0x7F, 0xD0], abs=2)

    def read_values():
        return {
            field.get_attribute("name"): float(field.input_value()) for field in frame.get_by_role("spinbutton").all()
        }

    dragged_values = read_values()
    page.keyboard.press("ArrowUp")
    values = read_values()
    assert sorted(np.sign(values[name] - dragged_values[name]) for name in values) == [0, 0, 0, 1]
    expected = explain_example(
        Study(SAMPLE_DATASETS["iris"].load_bytes()).get_model(Settings()), Example(values=values)
    )
    posterior = json.loads(frame.locator("output").get_attribute("data-posterior"))
    assert posterior == pytest.approx(expected.key_by_class(expected.posterior), abs=TOLERANCE)
    assert frame.locator("html").evaluate("root => root.scrollWidth") <= 390
    page.goto((site_directory / "iris.html").as_uri())
    assert_accessible(page)
