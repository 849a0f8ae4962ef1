"""The HTML report in a browser."""

from playwright.sync_api import expect

from nbcore.datasets import SAMPLE_DATASETS
from nbcore.export.html_report import render_html_report
from nbcore.export.slides import create_slide_builders
from nbcore.presentation.setting_labels import get_setting_label
from nbcore.version import __version__
from tests.support.edge_cases import TEMPLATE_STRING
from tests.support.report import build_report_content, get_slide_headlines

INBOX, TIPS = SAMPLE_DATASETS["inbox"].load_bytes(), SAMPLE_DATASETS["tips"].load_bytes()


def test_report_opens_offline_with_charts_and_literal_text(browser, tmp_path):
    settings = {"label": "time", "class_names": {"Lunch": TEMPLATE_STRING}, "alpha": 0.25}
    report_content = build_report_content(TIPS, settings, includes_rows=True)
    (path := tmp_path / "report.html").write_bytes(render_html_report(report_content))
    context = browser.new_context(offline=True)
    page, requests, errors = context.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text) if message.type == "error" else None)
    page.goto(path.as_uri())
    assert page.locator("h2").all_inner_texts() == list(get_slide_headlines(report_content).values())
    expect(page.locator(".js-plotly-plot")).to_have_count(
        sum(bool(make().chart) for make in create_slide_builders(report_content).values())
    )
    data_section = page.locator("section", has_text="Appendix · The data")
    data_section.locator(".bars .point").first.hover(force=True)
    expect(page.locator(".hovertext").first).to_contain_text("to learn from")
    expect(data_section.locator("g.ytick").nth(1)).to_contain_text(TEMPLATE_STRING[:20])
    expect(page.locator(".settings")).to_contain_text(f"{get_setting_label('alpha')}0.25")
    expect(page.locator("footer")).to_contain_text(__version__)
    assert page.locator("#x").count() == 0
    assert (errors, [url for url in requests if not url.startswith(("data:", "blob:"))]) == ([], [path.as_uri()])
    context.close()
