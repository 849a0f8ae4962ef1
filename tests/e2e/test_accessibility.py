"""axe-core checks of every page."""

from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe

from pages._ui.views.decide.automate import THRESHOLD_GOAL
from tests.support.browser import BrowserSession
from tests.support.paths import PAGES

OWN_MARKUP = {"include": ["[data-testid=stHtml]", "[data-testid^=stBidiComponent]"]}
# The views to check after the one that a page opens on, by page title.
EXTRA_VIEWS = {
    "Home": [],
    "Learn": [],
    "Data": ["Rows", "Words"],
    "Parameters": [],
    "Probability map": [],
    "Explain": ["Step by step", "Training rows", "Tipping points"],
    "Evaluate": [],
    "Experiment": [],
    "Decide": [THRESHOLD_GOAL, "Percentages"],
    "Present": [],
    "Hand-outs": [],
    "Save the model": [],
    "Score a file": [],
}


def list_serious_violations(page):
    """Return the rule and the markup of each serious or critical violation on `page`."""
    violations = Axe().run(page, OWN_MARKUP).response["violations"]
    serious = [violation for violation in violations if violation["impact"] in ("serious", "critical")]
    return [(violation["id"], node["html"][:120]) for violation in serious for node in violation["nodes"]]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_markup_has_no_serious_axe_violations(browser, server, scheme):
    session, violations, visited_pages = BrowserSession(browser, server, scheme=scheme), [], []
    with session.context:
        session.open()
        for title, views in EXTRA_VIEWS.items():
            visited_pages.append(urlsplit(session.navigate_to(title).page.url).path.strip("/") or "home")
            for view in [None, *views]:
                if view:
                    session.select_view(view)
                violations += [(title, view, *violation) for violation in list_serious_violations(session.page)]
    assert violations == []
    assert sorted(visited_pages) == PAGES
