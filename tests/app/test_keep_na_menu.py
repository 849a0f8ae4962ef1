"""The menu on the Data page that keeps `NA` as a category."""

from nbcore.settings import Settings
from nbcore.training.study import Study
from pages._ui.session.workspace import Workspace
from tests.support.app_test import create_app

CSV = b"region,plan,label\n" + b"NA,basic,x\nEU,basic,y\nAS,plus,y\nNA,plus,y\nEU,plus,x\n" * 6


def test_keep_na_menu_lists_columns_with_na_and_changes_model():
    app = create_app(Workspace(Study(CSV), "regions.csv", Settings()), "pages/data.py").run()
    app.button_group[0].set_value("Rows").run()
    assert app.multiselect("keep_na").options == ["region"]
    app.multiselect("keep_na").select("region").run()
    counts = app.session_state["workspace"].model.counts.category_counts["region"]
    assert sorted(counts.vocabulary.terms.to_pylist()) == ["AS", "EU", "NA"]
