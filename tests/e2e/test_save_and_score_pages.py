"""Saving, opening and scoring in a browser, and the release of uploads."""

import sys
import time

import pandas as pd
from playwright.sync_api import expect
from pptx import Presentation

from nbcore.datasets import SAMPLE_DATASETS
from nbcore.persistence.model_file import load_model
from nbcore.persistence.project_file import load_project
from tests.support.assertions import build_mixed_table, encode_csv
from tests.support.browser import BrowserSession, run_server

MIXED = encode_csv(build_mixed_table(90))


def download_file(browser_session, button, path):
    with browser_session.page.expect_download() as download_info:
        browser_session.page.get_by_role("button", name=button).click()
    download_info.value.save_as(path)
    return path


def test_model_file_saves_loads_evaluates_and_scores(browser_session, tmp_path):
    browser_session.open("explain").move_slider("Alpha", -1)
    summary = browser_session.answer.inner_text()
    browser_session.navigate_to("Save the model")
    model = download_file(browser_session, "Download the model", tmp_path / "inbox.nbmodel")
    project_path = download_file(browser_session, "Save my work", tmp_path / "work.nbmodel")
    assert load_project(project_path, "", {}).settings.alpha == load_model(model).settings.alpha == 0.7
    browser_session.navigate_to("Hand-outs")
    slides = Presentation(download_file(browser_session, "Download the slides", tmp_path / "slides.pptx")).slides
    accuracy = browser_session.page.get_by_test_id("stSidebar").locator(".nb-figures b").inner_text()
    assert any(accuracy in shape.text_frame.text for shape in slides[0].shapes if shape.has_text_frame)

    browser_session.open().upload_file(model)
    expect(browser_session.answer).to_contain_text("A saved model")
    (tmp_path / "inbox.csv").write_bytes(SAMPLE_DATASETS["inbox"].load_bytes())
    browser_session.main.locator("input[type=file]").last.set_input_files(tmp_path / "inbox.csv")
    expect(browser_session.answer).to_contain_text("tested on")

    column = next(iter(load_model(model).kinds))
    (tmp_path / "new.csv").write_text(f"id,{column}\n1,Claim your free prize now\n2,=quokka free lunch\n")
    (tmp_path / "renamed.csv").write_text(
        "subject,body\nAn offer for you,Claim your free prize now\nAbout the plan,=quokka free lunch\n"
    )
    browser_session.navigate_to("Score a file")
    browser_session.main.locator("input[type=file]").set_input_files(tmp_path / "new.csv")
    expect(browser_session.answer).to_contain_text("Of 2 messages")
    browser_session.wait_until_idle().main.locator("input[type=file]").set_input_files(tmp_path / "renamed.csv")
    expect(browser_session.answer).to_contain_text(f"has no column called “{column}”")
    browser_session.wait_until_idle().main.get_by_role("combobox").click()
    browser_session.page.get_by_role("option", name="body").click()
    expect(browser_session.answer).to_contain_text("Of 2 messages")
    result = pd.read_csv(download_file(browser_session.wait_until_idle(), "CSV", tmp_path / "scored.csv"))
    assert (result["prediction"][0], result["body"][1]) == ("spam", "'=quokka free lunch")
    browser_session.main.get_by_text("=quokka free lunch").click()
    expect(browser_session.main.get_by_role("textbox").first).to_have_value("=quokka free lunch")

    with run_server(project_path) as (url, _):
        reopened_session = BrowserSession(browser_session.context.browser, url).open("explain")
        assert reopened_session.answer.inner_text() == summary
        reopened_session.context.close()


# Runs the dashboard and logs the names of the live datasets to a file.
INSTRUMENTED_SERVER_SCRIPT = """
import os, sys, threading, time, weakref
from nbcore.cli.main import main
from nbcore.training import study
log, alive, original_init = os.environ["ALIVE"], weakref.WeakSet(), study.Study.__init__
study.Study.__init__ = lambda self, *args, **kwargs: original_init(self, *args, **kwargs) or alive.add(self)
def log_live_datasets():
    while not time.sleep(0.2):
        with open(log + ".new", "w") as file:
            file.write(" ".join(sorted({item.name for item in list(alive) if item.name.endswith(".csv")})))
        os.replace(log + ".new", log)
threading.Thread(target=log_live_datasets, daemon=True).start()
main()
"""


def test_upload_is_freed_on_replacement_and_on_request(browser, tmp_path):
    log = tmp_path / "alive"

    def wait_for_live_datasets(expected):
        deadline = time.monotonic() + 30
        while log.read_text() != expected and time.monotonic() < deadline:
            time.sleep(0.1)
        assert log.read_text() == expected

    env = {"ALIVE": str(log)}
    with run_server(command=(sys.executable, "-c", INSTRUMENTED_SERVER_SCRIPT), env=env) as (url, _):
        browser_session = BrowserSession(browser, url).open("data")
        for name in ("first.csv", "second.csv"):
            (tmp_path / name).write_bytes(MIXED)
            browser_session.upload_file(tmp_path / name)
            wait_for_live_datasets(name)
            for page in ("Explain", "Evaluate", "Probability map", "Save the model", "Score a file"):
                browser_session.navigate_to(page)
            browser_session.page.reload()
            browser_session.answer.wait_for()
            browser_session.wait_until_idle().navigate_to("Explain")
        browser_session.navigate_to("Data").click("Forget my data").click("Yes, forget it all")
        wait_for_live_datasets("")
        browser_session.context.close()


def test_rows_below_the_frame_are_built_on_scroll_and_keep_the_position(browser, real_data):
    with run_server(real_data / "SMSSpamCollection") as (url, _):
        browser_session = BrowserSession(browser, url).open("score")
        frame = browser_session.main.locator(".rows")
        rows = frame.locator("tbody tr")
        expect(rows.first).to_be_visible()
        assert rows.count() < 20
        frame.evaluate("frame => frame.scrollTo(0, 900)")
        expect(rows).to_have_count(200)
        browser_session.move_slider("Alpha", 1)
        expect(rows).to_have_count(200)
        assert frame.evaluate("frame => frame.scrollTop") == 900
