import gc
import os

import pytest
from hypothesis import HealthCheck, settings
from streamlit.components.v2.component_manager import BidiComponentManager

from tests.support.browser import CHROMIUM, BrowserSession, launch_chromium, run_server
from tests.support.paths import REAL_DATA, ROOT

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile(
    "random", settings.get_profile("seeded"), derandomize=False, max_examples=300, print_blob=True
)
settings.load_profile("seeded")

# Slowest files first, so that no xdist worker is left with a long file while the others are idle.
DIRECTORY_ORDER = ("integration", "e2e", "app", "unit")


def get_test_category(item):
    """Return the name of the directory of `item` under `tests`, or `unit` for a doctest."""
    top_directory, subdirectory, *_ = item.path.relative_to(ROOT).parts
    return subdirectory if top_directory == "tests" else "unit"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark each test with its category, and sort the tests by `DIRECTORY_ORDER`."""
    for item in items:
        item.add_marker(get_test_category(item))
    items.sort(key=lambda item: DIRECTORY_ORDER.index(get_test_category(item)))


def pytest_collection_finish():
    """Exclude the imported modules and the collected tests from later garbage collections."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def skip_component_discovery():
    """Each new `AppTest` would scan every installed package for components. The dashboard uses only its own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BidiComponentManager, "discover_and_register_components", lambda *_, **__: None)
        yield


@pytest.fixture(scope="session")
def real_data():
    """The directory of public data sets that sits beside the checkout."""
    if not REAL_DATA.is_dir():
        pytest.skip("the real data files are not in ../shared/data")
    return REAL_DATA


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("NBEXPLAIN_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may skip in CI: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def browser():
    if not CHROMIUM:
        pytest.skip("no Chromium or Chrome on PATH, so the browser tests cannot run")
    with launch_chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def server(browser):
    with run_server() as (url, _):
        yield url


@pytest.fixture
def browser_session(browser, server):
    session = BrowserSession(browser, server)
    yield session
    session.context.close()
    assert [url for url in session.requests if url.startswith("http") and not url.startswith(server)] == []
