"""Every page and view with a model imported from scikit-learn and a labeled test file."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OrdinalEncoder

from nbcore import NaiveBayes
from nbcore.training.pretrained_study import PretrainedStudy
from pages._ui.session.workspace import Workspace
from tests.support.app_test import create_app, get_page_text
from tests.support.paths import PAGES
from tests.support.sklearn_models import draw_category_table, fit_tfidf_pipeline

pytestmark = pytest.mark.usefixtures("use_app_entry_point")


def fit_text_case():
    pipeline, messages, labels = fit_tfidf_pipeline(ngram_range=(1, 2))
    return pipeline, pd.DataFrame({"text": messages}), labels


def fit_weighted_category_case():
    rng = np.random.default_rng(0)
    table, labels = draw_category_table(rng, 80)
    pipeline = Pipeline([("encoder", OrdinalEncoder(min_frequency=10)), ("nb", CategoricalNB())])
    return pipeline.fit(table, labels, nb__sample_weight=rng.uniform(0.5, 2, 80)), table, labels


@pytest.mark.parametrize("fit_case", [fit_text_case, fit_weighted_category_case])
def test_every_view_renders_and_none_asks_for_a_labeled_file(fit_case):
    original, table, labels = fit_case()
    model = NaiveBayes.from_sklearn(original).model_
    study = PretrainedStudy(model, table.assign(label=labels).to_csv(index=False).encode(), "test.csv")
    workspace = Workspace(study, "model", model.settings)
    expected = original.predict_proba(table["text"] if model.text_likelihood else table)
    np.testing.assert_allclose(workspace.run.test_posterior, expected, rtol=0, atol=1e-9)
    app = create_app(workspace).run()
    texts = {}
    for page in PAGES:
        texts[page, None] = get_page_text(app.switch_page(f"pages/{page}.py").run(), " ")
        for view in [option for group in app.button_group if group.label == "View" for option in group.options]:
            if selector := next((group for group in app.button_group if view in group.options), None):
                texts[page, view] = get_page_text(selector.set_value(view).run(), " ")
    assert {view for page, view in texts if page == "decide"} == {None, "Automate", "Percentages", "For whom"}
    assert {view for page, view in texts if page == "experiment"} == {None, "Priors", "Compare"}
    # An unformatted fractional count has a long mantissa.
    assert [key for key, text in texts.items() if re.search(r"needs labelled rows|Add a labelled|\.\d{12}", text)] == []
    assert "Striking words out" not in texts["explain", "Tipping points"]
