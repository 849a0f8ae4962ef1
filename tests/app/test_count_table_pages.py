"""Every page and view with a document-term matrix."""

import numpy as np
import pytest

from nbcore import Settings, Study
from pages._ui.session.workspace import Workspace
from tests.support.app_test import create_app, get_page_text
from tests.support.count_tables import generate_count_table
from tests.support.paths import PAGES

pytestmark = pytest.mark.usefixtures("use_app_entry_point")


@pytest.mark.parametrize("has_number_column", [False, True])
def test_every_view_renders(has_number_column):
    frame, labels = generate_count_table()
    if has_number_column:
        frame = frame.assign(price=np.random.default_rng(0).normal(labels).round(2))
    study = Study(frame.assign(Prediction=labels).to_csv(index=False).encode(), "counts.csv")
    app = create_app(Workspace(study, "counts.csv", Settings())).run()
    for page in PAGES:
        assert get_page_text(app.switch_page(f"pages/{page}.py").run())
        for view in [option for group in app.button_group if group.label == "View" for option in group.options]:
            if selector := next((group for group in app.button_group if view in group.options), None):
                assert get_page_text(selector.set_value(view).run()), (page, view)
