"""The built wheel, installed and run outside the checkout."""

import json
import os
import subprocess
import sys
import urllib.request

import pytest

from tests.support.browser import run_server
from tests.support.paths import PAGES, ROOT

# -S skips .pth files, so an editable install of the checkout cannot supply a module that the wheel lacks.
PYTHON = (sys.executable, "-S")
RENDER_PAGES = """
import sys
from pathlib import Path
from streamlit.testing.v1 import AppTest

app_directory = Path("nbcore/_app").resolve()
sys.path.insert(0, str(app_directory))
app = AppTest.from_file(app_directory / "app.py", default_timeout=300).run()
for page in sys.argv[1:]:
    app.switch_page(f"pages/{page}.py").run()
    assert not app.exception, (page, app.exception)
    assert app.main.get("html") or app.main.get("bidi_component"), page
"""


@pytest.fixture(scope="module")
def install_directory(tmp_path_factory):
    wheel_directory = tmp_path_factory.mktemp("wheel")
    target_directory = tmp_path_factory.mktemp("installed")
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", wheel_directory, ROOT], check=True
    )
    [wheel] = wheel_directory.glob("*.whl")
    options = ["--no-index", "--no-deps", "--no-compile", "--target", target_directory]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, wheel], check=True)
    return target_directory


@pytest.fixture(scope="module")
def environment(install_directory):
    dependency_directories = [entry for entry in sys.path if entry.endswith("site-packages")]
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(install_directory), *dependency_directories])}


def test_wheel_command_evaluates_bundled_dataset(install_directory, environment, tmp_path):
    dataset = install_directory / "nbcore" / "data" / "inbox.csv"
    arguments = ["evaluate", dataset, "--json"]
    command = [*PYTHON, install_directory / "bin" / "nbexplain", *arguments]
    actual = json.loads(subprocess.check_output(command, cwd=tmp_path, env=environment))
    expected = json.loads(subprocess.check_output([sys.executable, "-m", "nbcore", *arguments], cwd=ROOT))
    assert actual["classes"] == ["ham", "spam"]
    assert actual["confusion"] == expected["confusion"]


def test_wheel_dashboard_passes_health_check(install_directory, environment, tmp_path):
    command = (*PYTHON, install_directory / "bin" / "nbexplain", "--no-browser")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with (
        run_server(command=command, cwd=tmp_path, env=environment) as (url, _),
        opener.open(f"{url}/_stcore/health", timeout=30) as response,
    ):
        assert response.read() == b"ok"


def test_wheel_renders_every_page(install_directory, environment):
    subprocess.run([*PYTHON, "-c", RENDER_PAGES, *PAGES], cwd=install_directory, env=environment, check=True)
