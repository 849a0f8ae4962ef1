"""Pages with long class names, on a phone and on a small laptop."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import BrowserSession, run_server

CLASSES = [f"balance_not_updated_after_cheque_or_cash_{noun}" for noun in ("deposit", "refund", "payment")]
MESSAGE = "please tell me why my balance has not changed since early this morning after the"
CLIPPED_TEXTS_SCRIPT = """chart => {
    const frame = chart.getBoundingClientRect()
    return [...chart.querySelectorAll("text")].filter(text => {
        const box = text.getBoundingClientRect()
        return box.width && (box.left < frame.left || box.right > frame.right || box.top < frame.top - 1
            || box.bottom > frame.bottom + 1 || text.textContent.includes("…"))
    }).map(text => text.textContent)
}"""
OVERFLOWING_TEXTS_SCRIPT = """elements => elements
    .filter(element => element.scrollWidth > element.clientWidth + 1 || element.textContent.includes("…"))
    .map(element => element.textContent)"""
# None is a page's first view.
PHONE_VIEWS = {
    "": [None],
    "data": [None, "Rows", "Columns", "Classes"],
    "parameters": [None, "Ranking"],
    "experiment": ["Compare"],
}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    path = tmp_path_factory.mktemp("names") / "rows.csv"
    rows = [
        f"{name},{MESSAGE.split(maxsplit=row % 3)[-1]} {name.rpartition('_')[2]} n{row}\n"
        for row in range(20)
        for name in CLASSES
    ]
    path.write_text("label,text\n" + "".join(rows))
    with run_server(path) as (url, _):
        yield url


def assert_chart_shows_both_names(browser_session):
    chart = browser_session.main.locator(".nb-chart")
    expect(chart).to_contain_text("Posterior")
    assert chart.evaluate(CLIPPED_TEXTS_SCRIPT) == []
    assert sum(name in chart.text_content() for name in CLASSES) == 2
    return chart


def get_right_edge(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"]


def test_phone_shows_both_classes_and_keeps_the_word_column_in_view(browser, url):
    browser_session = BrowserSession(browser, url, width=390, height=800).open("explain")
    page, main = browser_session.page, browser_session.main
    assert_chart_shows_both_names(browser_session)
    browser_session.select_view("Step by step")
    main.get_by_text("All steps as a receipt").click()
    expect(main.locator("thead .nb-class")).to_have_count(2)
    assert get_right_edge(main.locator(".nb-table")) <= 390
    assert main.locator(".nb-scroll").evaluate("frame => frame.scrollHeight <= frame.clientHeight")

    page.get_by_test_id("stExpandSidebarButton").click()
    page.get_by_test_id("stSidebarNavLink").filter(has_text="Parameters").click()
    expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")

    browser_session.wait_until_idle().select_view("Word sheet")
    sort_menu = page.get_by_role("combobox", name="Sort")
    assert sort_menu.evaluate("input => input.scrollWidth <= input.clientWidth")
    assert main.locator(".rows").evaluate("frame => (frame.scrollTo(1000, 0), frame.scrollLeft)") > 0
    assert main.locator(".rows td").first.bounding_box()["x"] >= main.locator(".rows").bounding_box()["x"]
    browser_session.context.close()


def test_waterfall_ends_above_the_fold_of_a_small_laptop(browser, url):
    browser_session = BrowserSession(browser, url, height=700).open("explain")
    box = assert_chart_shows_both_names(browser_session).bounding_box()
    assert box["y"] + box["height"] <= 701
    menu = browser_session.page.get_by_role("combobox", name="Set against")
    assert menu.evaluate("input => input.scrollWidth <= input.clientWidth")
    browser_session.context.close()


def test_score_and_evaluate_show_messages_and_class_names_without_scrolling(browser, url):
    browser_session = BrowserSession(browser, url).open("score")
    page, main = browser_session.page, browser_session.main
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 720})
        expect(main.locator(".rows td.prose").first).to_be_in_viewport(ratio=1)
        assert main.locator(".rows").evaluate("frame => frame.scrollWidth <= frame.clientWidth")
    page.set_viewport_size({"width": 1280, "height": 720})
    browser_session.navigate_to("Hand-outs")
    expect(main.get_by_test_id("stDownloadButton").last).to_be_in_viewport(ratio=1)
    browser_session.navigate_to("Evaluate").page.set_viewport_size({"width": 390, "height": 720})
    names = main.locator(".confusion .name")
    expect(names).to_have_text(sorted(CLASSES) * 2)
    assert names.evaluate_all("names => names.every(name => name.scrollWidth <= name.clientWidth)")
    browser_session.context.close()


def test_no_view_cuts_a_name_or_scrolls_sideways_on_a_phone(browser, tmp_path):
    path = tmp_path / "accounts.csv"
    columns = [f"preferred_payment_method_{index}" for index in range(12)]
    rows = [[CLASSES[row % 3], *(f"Electronic check {(row + row // 9) % 3}" for _ in columns)] for row in range(60)]
    path.write_text("\n".join(map(",".join, [["label", *columns], *rows])))
    with run_server(path) as (url, _):
        browser_session = BrowserSession(browser, url, width=390, height=800)
        main = browser_session.main
        for page_path, view_names in PHONE_VIEWS.items():
            browser_session.open(page_path)
            for view_name in view_names:
                if view_name:
                    browser_session.select_view(view_name)
                for chart in main.locator(".nb-chart").all():
                    expect(chart.locator("text").first).to_be_attached()
                    assert chart.evaluate(CLIPPED_TEXTS_SCRIPT) == [], (page_path, view_name)
                elements = main.locator("p, .clue > b, .rows, .editor, .nb-scroll")
                assert elements.evaluate_all(OVERFLOWING_TEXTS_SCRIPT) == [], (page_path, view_name)
        browser_session.context.close()
