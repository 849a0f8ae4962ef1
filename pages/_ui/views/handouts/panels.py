"""Panels of the Hand-outs page: the downloads, their contents and the shareable URL."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import streamlit as st

from nbcore.cli.access_middleware import get_access_policy
from nbcore.data.example import Example
from nbcore.errors import InputError
from nbcore.export.content import ReportContent, describe_disclosed_data
from nbcore.export.demo.page import render_demo_page
from nbcore.export.demo.variant import build_demo_variant, check_demo_support
from nbcore.export.html_report import render_html_report
from nbcore.export.powerpoint import render_powerpoint
from nbcore.export.workbook.builder import build_workbook, check_workbook_size
from pages._ui.session.page_state import get_page_state
from pages._ui.session.url_sync import build_page_url, get_current_url_state
from pages._ui.session.workspace import get_workspace
from pages._ui.views.handouts.downloads import defer_export
from pages._ui.views.handouts.state import HandoutsPageState
from pages._ui.views.present.content import get_redacted_report_content, get_report_content, get_slide_example
from pages._ui.widgets.bindings import bind_field, bind_value
from pages._ui.widgets.markup import render_alert, render_caption, render_heading

_PAGE_TITLES_BY_PATH = {
    "present": "Present",
    "": "Home",
    "data": "Data",
    "parameters": "Parameters",
    "explain": "Explain",
    "evaluate": "Evaluate",
    "decide": "Decide",
    "map": "Probability map",
    "experiment": "Experiment",
}
# Mail clients truncate longer URLs, and servers reject them.
_MAX_URL_LENGTH = 8_000
_MAX_EXAMPLE_LENGTH = 500
# In pixels.
_BUTTON_WIDTH = 180
_MENU_WIDTH = 230


@dataclass(frozen=True)
class _Download:
    """A hand-out. `check_support` raises InputError for content that `export` cannot handle."""

    label: str
    description: str
    suffix: str
    export: Callable[[ReportContent], str | bytes]
    check_support: Callable[[ReportContent], object] | None = None


_DOWNLOADS = (
    _Download(
        "Download the report",
        "The deck as one web page that opens offline and prints well.",
        " report.html",
        render_html_report,
    ),
    _Download(
        "Download the slides",
        "PowerPoint, with charts that you can edit and speaker notes.",
        ".pptx",
        render_powerpoint,
    ),
    _Download(
        "Download the demo",
        "One web page on which anyone can try the model.",
        " demo.html",
        lambda content: render_demo_page(build_demo_variant(content)),
        check_demo_support,
    ),
    _Download(
        "Download the workbook",
        "The model and its test in live Excel formulas.",
        ".xlsx",
        build_workbook,
        check_workbook_size,
    ),
)


def render_redaction_toggle() -> ReportContent:
    """Render the toggles for rows and rare terms and the disclosure alert, and return the content to export."""
    state = get_page_state(HandoutsPageState)
    render_heading("What they hold")
    with st.container(horizontal=True):
        include_rows = st.toggle("Add examples from the data", **bind_field(state, "downloads_include_rows"))
        is_sample = get_workspace().sample is not None
        include_all_terms = is_sample or st.toggle(
            "Name rare words and values too", **bind_field(state, "downloads_include_all_terms")
        )
    if get_workspace().model.text_likelihood:
        _render_example_field()
    if include_rows:
        content = get_report_content()
        disclosure = "A download quotes the deck's example and some rows."
    else:
        content = get_redacted_report_content()
        disclosure = "A download holds no row of the data."
    content = replace(content, includes_all_terms=include_all_terms)
    message = f"{disclosure} {describe_disclosed_data(content)} {content.threshold_description}".strip()
    render_alert(message, "warning" if include_rows or (include_all_terms and not is_sample) else "info")
    return content


def _render_example_field() -> None:
    def store_message(message: str) -> None:
        workspace = get_workspace()
        workspace.briefing = replace(workspace.briefing, example_message=message.strip())
        workspace.slide_example = Example(message.strip()) if message.strip() else None

    st.text_input(
        "Your own message, for the worked example",
        placeholder="Optional. It also appears in the deck.",
        max_chars=_MAX_EXAMPLE_LENGTH,
        **bind_value("handouts_example", get_workspace().briefing.example_message, store_message),
    )


def render_downloads(content: ReportContent, file_stem: str) -> None:
    """Render a button and a description for each export of `content`, or the reason why it is unavailable."""
    render_heading("Downloads")
    for download in _DOWNLOADS:
        try:
            if download.check_support:
                download.check_support(content)
        except InputError as error:
            render_alert(str(error), "warning")
            continue
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.download_button(
                download.label,
                defer_export(download.export, content),
                file_name=f"{file_stem}{download.suffix}",
                type="primary",
                on_click="ignore",
                width=_BUTTON_WIDTH,
            )
            render_caption(download.description)


def render_url_panel() -> None:
    """Render the URL that reproduces the current settings, with its options."""
    workspace = get_workspace()
    state = get_page_state(HandoutsPageState)
    with st.container(horizontal=True, vertical_alignment="center"):
        render_heading("Link")
        page = st.selectbox(
            "Opens on",
            list(_PAGE_TITLES_BY_PATH),
            format_func=lambda path: f"Opens on {_PAGE_TITLES_BY_PATH[path]}",
            label_visibility="collapsed",
            width=_MENU_WIDTH,
            **bind_field(state, "url_page", default="present", options=_PAGE_TITLES_BY_PATH),
        )
        include_names = workspace.sample is None and st.checkbox(
            "Include names",
            help="Settings that name your columns, classes or banned words.",
            **bind_field(state, "url_includes_names"),
        )
        example: Example | None = None
        if st.checkbox("Include the example", **bind_field(state, "url_includes_example")):
            example = workspace.example if page == "explain" and workspace.example else get_slide_example()
        url = build_page_url(page, get_current_url_state(include_names=include_names, example=example))
        policy = get_access_policy()
        audience = "who can reach this server"
        if policy.token:
            audience = "who already has the access token"
            if st.checkbox("Include the access token", **bind_field(state, "url_includes_token")):
                url = policy.add_token(url)
                audience = "who can reach this server. It lets them into any file that the server was started with"
    if len(url) > _MAX_URL_LENGTH:
        render_alert("That is too much for a link; leave out the example, or save your work as a file.", "warning")
    else:
        st.code(url, language=None, wrap_lines=True)
    if workspace.sample:
        url_contents = "the sample and its settings"
    elif include_names:
        url_contents = "settings that name parts of your file, but never the file"
    else:
        url_contents = "general settings, not your file"
    edits_note = " Your teaching is not in it; save your work to pass that on." if workspace.edits else ""
    render_caption(f"It carries {url_contents}, and works for anyone {audience}.{edits_note}")
