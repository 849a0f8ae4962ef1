"""Superseded models are freed without the garbage collector."""

import gc
import weakref

import pytest

from nbcore import Settings, Study
from nbcore.datasets import SAMPLE_DATASETS
from pages._ui.session.workspace import Workspace
from tests.support.app_test import create_app
from tests.support.paths import PAGES

pytestmark = pytest.mark.usefixtures("use_app_entry_point")


# AppTest, unlike a server, keeps every download's callback.
@pytest.mark.parametrize("name", sorted(set(PAGES) - {"handouts", "keep", "score"}))
def test_page_frees_old_splits_without_garbage_collection(name):
    workspace = Workspace(Study(SAMPLE_DATASETS["iris"].load_bytes()), "iris", Settings())
    app = create_app(workspace)
    app.run().switch_page(f"pages/{name}.py")
    count_references = []
    gc.disable()
    try:
        for seed in range(5):
            workspace.settings = Settings(seed=seed)
            assert not app.run().exception
            count_references.append(weakref.ref(workspace.model.counts))
        assert sum(counts() is not None for counts in count_references) <= 2
    finally:
        gc.enable()


def test_widgets_hold_no_model_that_the_cache_has_dropped():
    workspace = Workspace(Study(SAMPLE_DATASETS["inbox"].load_bytes()), "inbox", Settings())
    app = create_app(workspace).run()
    for name in sorted(set(PAGES) - {"learn"}):
        assert not app.switch_page(f"pages/{name}.py").run().exception
        counts = weakref.ref(workspace.model.counts)
        workspace.study.cache.discard_results()
        # The module of the latest page script stays in `sys.modules` until another one runs.
        assert not app.switch_page("pages/learn.py").run().exception
        gc.collect()
        assert counts() is None, name
