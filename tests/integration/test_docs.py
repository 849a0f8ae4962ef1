"""The `sh` and `python` examples in the docs run, in order. Those that need another machine are fenced as `text`."""

import os
import re
import shlex
import subprocess
import sys

import pandas as pd
import pytest
from playwright.sync_api import expect

from nbcore.cli.main import COMMAND_DESCRIPTIONS
from tests.support.browser import BrowserSession, run_server
from tests.support.paths import ROOT

PAGE_PATHS = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
CODE_BLOCK_PATTERN = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
CODE_BLOCKS = {
    name: blocks
    for name, path in PAGE_PATHS.items()
    if (blocks := CODE_BLOCK_PATTERN.findall(path.read_text(encoding="utf-8")))
}
LOOPBACK_ENVIRONMENT = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}


def run_python(directory, *arguments):
    process = subprocess.run(
        [sys.executable, *arguments], cwd=directory, env=LOOPBACK_ENVIRONMENT, capture_output=True, text=True
    )
    assert process.returncode == 0, (arguments, process.stderr[-2000:])


def assert_dashboard_opens(browser, directory, arguments):
    """Start the dashboard with `arguments`, and assert that its home page renders and names each file argument."""
    with run_server(*arguments, cwd=directory) as (url, _):
        session = BrowserSession(browser, url)
        with session.context:
            session.open()
            for file_name in [argument for argument in arguments if (directory / argument).is_file()]:
                expect(session.page.locator("body")).to_contain_text(file_name)


@pytest.mark.parametrize("page", CODE_BLOCKS)
def test_docs_examples_run(page, tmp_path, request):
    if page == "big-data.md":
        pytest.importorskip("pyspark")
    inbox = pd.read_csv(ROOT / "nbcore" / "data" / "inbox.csv")
    for name, table in {"messages": inbox, "more": inbox[::2], "new": inbox[["message"]]}.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    inbox.to_parquet(tmp_path / "messages.parquet")
    for language, code in CODE_BLOCKS[page]:
        if language == "python":
            run_python(tmp_path, "-c", code)
            continue
        # The other lines install the project or run these tests.
        for line in re.findall(r"^nbexplain\b(.*)", code, re.MULTILINE):
            arguments = shlex.split(line, comments=True)
            if arguments and arguments[0] in COMMAND_DESCRIPTIONS:
                run_python(tmp_path, "-m", "nbcore", *arguments)
            else:
                assert_dashboard_opens(request.getfixturevalue("browser"), tmp_path, arguments)


@pytest.mark.parametrize("page", PAGE_PATHS)
def test_docs_relative_links_resolve(page):
    path = PAGE_PATHS[page]
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8")):
        target_path = path.parent / target if target else path
        assert target_path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", target_path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
