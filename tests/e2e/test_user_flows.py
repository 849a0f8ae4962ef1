"""End-to-end user flows in a browser."""

import csv
import io
import re

import openpyxl
import pytest
from playwright.sync_api import expect

from nbcore import Settings, Study
from nbcore.data.example import Example
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.formatting.numbers import format_class_probability
from nbcore.inspection.explanation import explain_example
from nbcore.presentation.summaries import summarize_prediction
from tests.support.browser import BrowserSession
from tests.support.edge_cases import MARKDOWN_STRINGS


def paste_message(browser_session, message):
    browser_session.page.get_by_role("textbox", name="Message").fill(message)
    browser_session.click("Explain")


def locate_word(browser_session, text):
    return browser_session.main.locator(".text .word").filter(has_text=text).first


def download_bytes(browser_session, name):
    with browser_session.page.expect_download() as started:
        browser_session.page.get_by_role("button", name=name, exact=True).first.click()
    return started.value.path().read_bytes()


def test_upload_adjust_inspect_explain_and_map(browser_session, real_data):
    path, page = real_data / "SMSSpamCollection", browser_session.page
    browser_session.open().upload_file(path)
    expect(browser_session.answer).to_contain_text("5,574 messages in 2 classes")
    browser_session.move_slider("Alpha", -1).move_slider("Test share", 1)
    settings = Settings(alpha=0.7, test_size=0.25)
    run = Study.of_path(path, settings).run(settings)
    expect(browser_session.answer).to_contain_text(f"{run.evaluation.row_count:,} to test on")

    browser_session.navigate_to("Parameters").select_view("Word sheet")
    page.get_by_role("textbox", name="Search").fill("free")
    words = run.model.text_likelihood
    count = words.term_counts.counts[1, words.term_counts.vocabulary.ids["free"]]
    fraction = f"{count} + 0.7{words.class_token_counts[1]:,} + 0.7 × {words.vocabulary_size:,}"
    expect(browser_session.main.locator(".nb-fraction").first).to_have_text(fraction)
    assert (
        len(list(csv.reader(io.StringIO(download_bytes(browser_session, "CSV").decode("utf-8-sig")))))
        == words.vocabulary_size + 1
    )

    browser_session.navigate_to("Evaluate")
    expect(page.locator(".confusion td b")).to_have_text([f"{n:,}" for n in run.evaluation.confusion.ravel()])

    browser_session.navigate_to("Explain")
    paste_message(browser_session, "cash winner free zzqq")
    explanation = explain_example(run.model, Example("cash winner free zzqq"))
    expect(browser_session.answer).to_have_text(summarize_prediction(explanation))
    expect(locate_word(browser_session, "zzqq")).to_have_class(re.compile("unknown"))
    locate_word(browser_session, "free").hover()
    expect(browser_session.main.locator(".tip")).to_contain_text(f"“free”: {count} in spam")
    browser_session.select_view("Step by step")
    # Stepping needs no server.
    browser_session.context.set_offline(True)
    running = explanation.model.log_prior + explanation.log_likelihoods.cumsum(axis=0)
    for title, scores in zip(["cash", "winner", "free"], running, strict=True):
        page.get_by_role("button", name="Next").click()
        expect(page.locator(".title bdi")).to_have_text(title)
        expect(page.locator(".belief b").last).to_have_text(format_class_probability(scores, 1))
    browser_session.context.set_offline(False)

    browser_session.navigate_to("Probability map")
    expect(browser_session.main.get_by_role("button", name="Use the iris flowers")).to_be_visible()
    browser_session.upload_file(real_data / "Iris.csv").navigate_to("Probability map").select_view("One class")
    expect(browser_session.main.locator(".hm image").first).to_be_attached()
    expect(browser_session.main).to_contain_text("PetalWidthCm")


def test_misclassified_row_links_to_its_cause_and_back(browser_session):
    page = browser_session.open("evaluate").page
    browser_session.click("Really spam, called ham")
    browser_session.main.locator(".rows tbody tr").first.click()
    expect(page).to_have_url(re.compile("/explain"))
    expect(browser_session.wait_until_idle().main).to_contain_text("test message, which is labelled “spam”")
    verdict = browser_session.answer.inner_text()
    assert verdict.startswith("Ham")

    browser_session.main.locator(".text .word.known.for").first.click()
    counts = browser_session.wait_until_idle().main.get_by_text(re.compile("stands in .* training message"))
    before = counts.inner_text()
    browser_session.click("Relabel as spam")
    expect(browser_session.main).to_contain_text("Your 1 change")
    expect(counts).not_to_have_text(before)
    browser_session.click("List and download")
    assert len(download_bytes(browser_session, "CSV").splitlines()) == 603
    page.keyboard.press("Escape")
    browser_session.click("Undo")
    expect(counts).to_have_text(before)
    expect(browser_session.answer).to_have_text(verdict)

    page.locator("[class*=st-key-training_row]").get_by_role("button", name="Explain").first.click()
    expect(browser_session.wait_until_idle().main).to_contain_text("this training message")
    browser_session.click("← Back")
    expect(counts).to_have_text(before)
    browser_session.select_view("Teach")
    expect(browser_session.main).to_contain_text("one of the test rows, so it cannot be added")
    browser_session.click("Back to Evaluate")
    expect(browser_session.main).to_contain_text("most confidently wrong first")


def test_masking_terms_changes_prediction(browser_session):
    browser_session.open("explain").select_view("Tipping points")
    verdict = browser_session.answer.inner_text()
    locate_word(browser_session, "Claim").press("Enter")
    masked_terms = explain_example(
        Study(SAMPLE_DATASETS["inbox"].load_bytes()).run(Settings()).model,
        Example(SAMPLE_DATASETS["inbox"].default_message),
        ["claim"],
    )
    expect(browser_session.answer).to_have_text(summarize_prediction(masked_terms))
    browser_session.wait_until_idle().click("Strike them out")
    assert (verdict[:4], browser_session.answer.inner_text()[:3]) == ("Spam", "Ham")


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "empty"), (b"label,text\nham,one two\nham,three four\n", "one class")]
)
def test_invalid_upload_keeps_current_dataset(browser_session, tmp_path, content, cause):
    (path := tmp_path / "bad.csv").write_bytes(content)
    browser_session.open("data").upload_file(path)
    expect(browser_session.main.get_by_role("alert")).to_contain_text(cause)
    expect(browser_session.answer).to_contain_text("602 messages")


def test_rejected_upload_can_be_corrected(browser_session, tmp_path):
    (path := tmp_path / "odd.csv").write_text(
        "label,mood,text\n" + "x,glad,what a fine day\nx,sad,what a grey day\n" * 3
    )
    browser_session.open("data").upload_file(path)
    expect(browser_session.main.get_by_role("alert")).to_contain_text("only one class")
    browser_session.main.get_by_text("Say how to read that file").click()
    browser_session.wait_until_idle().select_option("Label column", "mood").click("Try again")
    expect(browser_session.main).to_contain_text("It predicts “mood”")


def test_one_changed_label_in_a_large_upload_gives_new_results(browser_session, tmp_path):
    lines = [f"{'ab'[row % 2]},message number {row} here" for row in range(60_000)]
    for name, classes in (("first.csv", 2), ("second.csv", 3)):
        (tmp_path / name).write_text("\n".join(["label,text", *lines]))
        (browser_session.open() if classes == 2 else browser_session).upload_file(tmp_path / name)
        expect(browser_session.answer).to_contain_text(f"60,000 messages in {classes} classes")
        lines[31_234] = "c,message number 31234 here"


def test_user_text_is_rendered_literally(browser, server, tmp_path):
    with (path := tmp_path / "markup.csv").open("w", newline="") as file:
        rows = [
            [
                MARKDOWN_STRINGS[row % 5],
                f"{MARKDOWN_STRINGS[row % 5]} said {MARKDOWN_STRINGS[row % 3]} {row}",
                MARKDOWN_STRINGS[row % 4],
            ]
            for row in range(60)
        ]
        csv.writer(file).writerows([["label", "text", "![x](/y.png) <b>x</b>"], *rows])
    browser_session = BrowserSession(browser, server).open().upload_file(path)
    views = {
        "Data": ["Overview", "Rows", "Columns", "Classes", "Words"],
        "Parameters": ["Telling words", "All classes", "Word sheet"],
        "Explain": ["Waterfall", "Step by step", "Tipping points", "Training rows"],
    }
    for title, names in views.items():
        browser_session.navigate_to(title)
        for name in names:
            browser_session.select_view(name)
            assert browser_session.main.locator("img, .katex, .stMarkdownColoredText, b:text-is('x')").count() == 0, (
                name
            )
            if name in ("Overview", "Classes", "All classes"):
                for typed_text in MARKDOWN_STRINGS:
                    expect(browser_session.main).to_contain_text(typed_text)
    browser_session.navigate_to("Data").select_view("Classes").select_option("The class to catch", "=1+1").navigate_to(
        "Explain"
    ).select_view("Teach")
    paste_message(browser_session, "=1+1")
    browser_session.click("Teach it").click("List and download")
    assert '\n"\'=1+1","\'=1+1"' in download_bytes(browser_session, "CSV").decode()
    sheet = openpyxl.load_workbook(io.BytesIO(download_bytes(browser_session, "Download for Excel"))).active
    assert {cell.data_type for row in sheet for cell in row if cell.value == "=1+1"} == {"s"}
    assert not [url for url in browser_session.requests if "y.png" in url]
    browser_session.context.close()
