"""Editing the column and class tables in a browser."""

from playwright.sync_api import expect


def edit_cell(browser_session, name, value):
    control = browser_session.page.get_by_label(name, exact=True)
    if name.startswith("Role"):
        control.select_option(value)
    else:
        control.fill(value)
        control.press("Enter")
    browser_session.wait_until_idle()
    return control


def test_tables_change_roles_names_and_classes(browser_session):
    page = browser_session.open("data?sample=tips").select_view("Columns").page
    expect(edit_cell(browser_session, "Role: tip", "left out")).to_have_value("left out")
    expect(page.get_by_role("row").filter(has_text="not chosen")).to_have_count(1)
    edit_cell(browser_session, "Shown as: total_bill", "<b>Bill</b>")
    # A rejected edit is reverted.
    expect(edit_cell(browser_session, "Shown as: size", "day")).to_have_value("")
    expect(browser_session.main).to_contain_text("Another column is already shown as “day”")
    expect(edit_cell(browser_session, "Role: day", "label")).to_be_disabled()
    expect(browser_session.answer).to_contain_text("244 rows in 4 classes")

    browser_session.select_view("Classes")
    # The second edit starts before the first is acknowledged.
    for day in ("Sat", "Sun"):
        page.get_by_label(f"Counts as: {day}").fill("Weekend")
    page.keyboard.press("Enter")
    expect(browser_session.answer).to_contain_text("244 rows in 3 classes")
    browser_session.wait_until_idle().select_option("The class to catch", "Thur")
    edit_cell(browser_session, "Counts as: Thur", "Thursday")
    expect(page.get_by_role("combobox", name="The class to catch")).to_have_value("Thursday")
    page.get_by_label("Use: Fri").uncheck()
    expect(browser_session.answer).to_contain_text("225 rows in 2 classes")
    browser_session.wait_until_idle().select_view("Overview")
    expect(browser_session.main).to_contain_text("from “<b>Bill</b>”")
    expect(browser_session.main).to_contain_text("Set aside 19 rows labelled “Fri”")


def test_sort_menu_follows_the_compared_class(browser_session, tmp_path):
    path = tmp_path / "rows.csv"
    rows = (f"{label},some words about {label} number {row}\n" for row in range(20) for label in ("ash", "elm", "oak"))
    path.write_text("label,text\n" + "".join(rows))
    browser_session.open().upload_file(path).navigate_to("Parameters").select_view("Word sheet")
    sort_menu = browser_session.page.get_by_role("combobox", name="Sort")
    expected_label = sort_menu.input_value().replace("ash", "oak")
    assert "oak" in expected_label
    browser_session.select_option("Class", "oak")
    expect(sort_menu).to_have_value(expected_label)
