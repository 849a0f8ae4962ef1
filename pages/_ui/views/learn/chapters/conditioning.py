"""Chapter 2: prior, evidence and posterior, on an editable ten-year history."""

from markupsafe import Markup

from nbcore.presentation.bayes_rule_summaries import format_fraction_as_percent
from nbcore.tutorial.bayes_rule import compute_smoothed_frequency
from pages._ui.views.learn.lesson import Lesson, LessonComponent
from pages._ui.views.learn.markup import (
    NEGATIVE_COLOR,
    POSITIVE_COLOR,
    build_caption_html,
    build_div,
    build_frame_html,
    build_meter_html,
    format_html,
    join_html,
)

_YEARS = range(1, 11)
_HYPOTHESIS_EVENT = "Top rating"
_EVIDENCE_EVENT = "Award"
# The icon and color of each event.
_EVENT_STYLES = {_HYPOTHESIS_EVENT: ("⭐", POSITIVE_COLOR), _EVIDENCE_EVENT: ("🏆", NEGATIVE_COLOR)}
# The `_format_event_key` of each event that occurred.
type EventHistory = frozenset[str]


def _format_event_key(event: str, year: int) -> str:
    return f"{event} in year {year}"


_INITIAL_HISTORY: EventHistory = frozenset(
    [
        *(_format_event_key(_HYPOTHESIS_EVENT, year) for year in (1, 2, 4, 6, 7, 9)),
        *(_format_event_key(_EVIDENCE_EVENT, year) for year in (1, 2, 4, 5, 7, 9)),
    ]
)


def build_conditioning_lesson() -> Lesson:
    """Build the lesson that conditions a frequency on evidence."""
    hypothesis_count, evidence_count, joint_count = _count_events(_INITIAL_HISTORY)
    prior = format_fraction_as_percent(compute_smoothed_frequency(hypothesis_count, len(_YEARS)))
    posterior = format_fraction_as_percent(compute_smoothed_frequency(joint_count, evidence_count))
    return Lesson(
        title="Evidence changes a belief",
        introduction=(
            f"A restaurant got a top rating in {hypothesis_count} of the last {len(_YEARS)} years. Knowing nothing "
            f"else, you would give it {prior} this year. That starting belief is the [prior]. Now comes some "
            "[evidence]: its chef has just won an award."
        ),
        question="How likely is a top rating now?",
        options=(f"Still {prior}", "About 70%", "Over 80%", "Certain"),
        correct_option_index=2,
        answer_explanation=(
            f"Keep only the {evidence_count} years with an award, and count again: {joint_count} of them had a top "
            f"rating, which is {posterior}. The belief after the evidence is the [posterior]."
        ),
        render_demo=_render_demo,
        related_page="explain",
        related_page_label="see a prior turn into a posterior",
    )


def _count_events(history: EventHistory) -> tuple[int, int, int]:
    """Return the number of years with the hypothesis event, with the evidence event, and with both."""
    hypothesis_years = {year for year in _YEARS if _format_event_key(_HYPOTHESIS_EVENT, year) in history}
    evidence_years = {year for year in _YEARS if _format_event_key(_EVIDENCE_EVENT, year) in history}
    return len(hypothesis_years), len(evidence_years), len(hypothesis_years & evidence_years)


def _apply_click(history: EventHistory, button_id: str) -> EventHistory:
    return _INITIAL_HISTORY if button_id == "reset" else history ^ {button_id}


def _render_demo(component: LessonComponent) -> None:
    history = component.reduce_clicks(_INITIAL_HISTORY, _apply_click)
    hypothesis_count, evidence_count, joint_count = _count_events(history)
    prior = compute_smoothed_frequency(hypothesis_count, len(_YEARS))
    prior_text = format_fraction_as_percent(prior)
    prior_meter = build_meter_html(
        "Prior: count top ratings in all years",
        prior,
        value_label=f"{hypothesis_count} of {len(_YEARS)}: {prior_text}",
        is_answer=False,
    )
    if evidence_count:
        posterior = compute_smoothed_frequency(joint_count, evidence_count)
        posterior_text = format_fraction_as_percent(posterior)
        if posterior == prior:
            summary = f"The award leaves the chance of a top rating at {prior_text}: it tells you nothing."
        else:
            summary = f"The award takes the chance of a top rating from {prior_text} to {posterior_text}."
        posterior_meter = build_meter_html(
            "Posterior: count only the award years",
            posterior,
            value_label=f"{joint_count} of {evidence_count}: {posterior_text}",
        )
    else:
        summary = "No year has an award, so the record cannot say what one means."
        posterior_meter = build_meter_html("Posterior", fraction=0, value_label="unknown")
    row_headers = join_html(format_html("<b>{}</b>", header) for header in ("Year", *_EVENT_STYLES))
    frame = build_frame_html(
        summary,
        build_div("years", row_headers, *(_build_year_html(history, year) for year in _YEARS)),
        build_div(
            "beside",
            build_caption_html("Click a square to change history. Award years are ringed."),
            format_html('<button class="reset" data-press="reset">Start again</button>'),
        ),
        prior_meter,
        posterior_meter,
    )
    component.render_frame(frame, is_modified=history != _INITIAL_HISTORY)


def _build_year_html(history: EventHistory, year: int) -> Markup:
    buttons = []
    for event, (icon, color) in _EVENT_STYLES.items():
        event_key = _format_event_key(event, year)
        has_occurred = event_key in history
        buttons.append(
            format_html(
                '<button data-press="{key}" aria-label="{key}" aria-pressed="{is_pressed}" style="--tone:{color}">'
                "{content}</button>",
                key=event_key,
                is_pressed=str(has_occurred).lower(),
                color=color,
                content=icon if has_occurred else "",
            )
        )
    has_evidence = _format_event_key(_EVIDENCE_EVENT, year) in history
    return build_div("kept" if has_evidence else "", format_html("<small>{}</small>", year), *buttons)
