"""The Probability map page in a browser."""

import re

from playwright.sync_api import expect

from nbcore.data.example import Example
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.formatting.numbers import format_class_probability
from nbcore.inspection.explanation import explain_example
from nbcore.settings import Settings
from nbcore.training.study import Study
from tests.support.assertions import build_mixed_table, encode_csv

IRIS, TIPS, MIXED = (
    SAMPLE_DATASETS["iris"].load_bytes(),
    SAMPLE_DATASETS["tips"].load_bytes(),
    encode_csv(build_mixed_table(200)),
)


# Returns the rendered heatmap's pixel color at a fraction of its width and height, from the top left.
GET_PIXEL_SCRIPT = """async ([xFraction, yFraction]) => {
    const picture = new Image()
    picture.src = document.querySelector(".hm image").getAttribute("href")
    await picture.decode()
    const canvas = new OffscreenCanvas(picture.width, picture.height).getContext("2d")
    canvas.drawImage(picture, 0, 0)
    return [...canvas.getImageData(xFraction * picture.width, yFraction * picture.height, 1, 1).data]
}"""


def test_map_has_correct_orientation_and_click_selects_point(browser_session):
    main = browser_session.open("map").main
    controls = [main.get_by_text(label, exact=True) for label in ("3-D", "Divide by the normaliser")]
    controls += [main.get_by_role("combobox", name="Other columns"), main.get_by_text("winner is the same either way")]
    controls += [main.get_by_test_id("stSlider"), main.get_by_label("Probe up")]
    for element in (main.locator(".hm image"), *controls):
        expect(element).to_be_in_viewport(ratio=0.99)
    for test_id, last_title in (("stTopNavLink", "Decide"), ("stTopNavSection", "Share")):
        expect(browser_session.page.get_by_test_id(test_id).filter(visible=True).last).to_contain_text(last_title)
    browser_session.click("Use the iris flowers")
    browser_session.select_option("Across", "sepal length (cm)").select_option("Up", "petal length (cm)").select_view(
        "One class"
    )
    browser_session.select_option("Class", "setosa")
    model, page = Study(IRIS).run(Settings()).model, browser_session.page
    x_input, y_input = page.get_by_label("Probe across"), page.get_by_label("Probe up")
    area = page.locator(".hm image").bounding_box()
    assert area["width"] > 400 and area["height"] > 250
    for x_fraction, y_fraction, is_setosa in [(0.05, 0.95, True), (0.05, 0.05, False), (0.95, 0.55, False)]:
        before = y_input.input_value()
        page.mouse.click(area["x"] + x_fraction * area["width"], area["y"] + y_fraction * area["height"], delay=50)
        expect(y_input).not_to_have_value(before)
        browser_session.wait_until_idle()
        point = {"sepal length (cm)": float(x_input.input_value()), "petal length (cm)": float(y_input.input_value())}
        explanation = explain_example(model, Example(values=point))
        assert (explanation.prediction == "setosa") == is_setosa
        assert (page.evaluate(GET_PIXEL_SCRIPT, [x_fraction, y_fraction])[3] > 100) == is_setosa
        predicted_class = explanation.ranked_classes[0]
        expect(page.locator(".nb-probe .outcome").first).to_have_text(
            model.display_names[predicted_class] + format_class_probability(explanation.scores, predicted_class)
        )

    markers = page.locator(".plain-markers path")
    expect(markers).to_have_count(150)
    test_legend_item = page.locator(".legend .traces", has_text="Test").locator(".legendtoggle")
    for marker_count in (120, 150):
        test_legend_item.click()
        expect(markers).to_have_count(marker_count)

    dot = markers.first.bounding_box()
    page.mouse.click(dot["x"] + dot["width"] / 2, dot["y"] + dot["height"] / 2, delay=50)
    expect(page.locator(".nb-probe")).to_contain_text("row, really “setosa”")
    browser_session.wait_until_idle().click("Open in Explain")
    expect(page).to_have_url(re.compile("/explain"))
    expect(browser_session.answer).to_contain_text("setosa", ignore_case=True)
