import pytest
from streamlit.runtime.pages_manager import PagesManager


@pytest.fixture
def use_app_entry_point(monkeypatch):
    """Route pages through `app.py`, as a server does. AppTest would run a file in `pages/` without the sidebar."""
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
