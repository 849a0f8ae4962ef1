"""Chapter 4: sequential updates, and the consistency of their inputs."""

from fractions import Fraction

from markupsafe import Markup

from nbcore.presentation.bayes_rule_summaries import format_fraction_as_percent
from nbcore.tutorial.bayes_rule import BayesUpdate, chain_bayes_updates, to_exact_fraction
from nbcore.tutorial.toy_models import scale_to_counts
from pages._ui.views.learn.lesson import Lesson
from pages._ui.views.learn.markup import (
    ANSWER_CLASS,
    INVALID_COLOR,
    NEGATIVE_COLOR,
    POSITIVE_COLOR,
    VALID_COLOR,
    build_div,
    build_frame_html,
    build_note_html,
    build_update_chain_html,
    format_bayes_formula,
    format_css_percent,
    format_html,
    get_answer_class,
)

_INITIAL_PRIOR = to_exact_fraction(0.8)
# P(evidence | win) and P(evidence | no win).
_EVIDENCE_LIKELIHOODS = {
    "The rivals score first": (to_exact_fraction(0.15), to_exact_fraction(0.9)),
    "A rival is sent off": (to_exact_fraction(0.3), Fraction(2, 15)),
}
_MATCH_COUNT = 100
_FORMULA = "prior × chance in a win ÷ chance in any match"


def build_sequential_update_lesson() -> Lesson:
    """Build the lesson that uses each posterior as the next prior."""
    updates = chain_bayes_updates(_INITIAL_PRIOR, _EVIDENCE_LIKELIHOODS.values())
    initial_prior = format_fraction_as_percent(_INITIAL_PRIOR)
    first_posterior, second_posterior = (format_fraction_as_percent(update.posterior) for update in updates)
    priors = [to_exact_fraction(percent, 100) for percent in range(0, 101, 5)]
    frames = {format_fraction_as_percent(prior): _build_update_frame(prior) for prior in priors}
    return Lesson(
        title="Each posterior is the next prior",
        introduction=(
            f"A football fan is {initial_prior} sure that her team will win. Then the rivals score first, which "
            f"seldom happens in a win, and she drops to {first_posterior}. Next, a rival player is sent off."
        ),
        question="How sure of a win should she be now?",
        options=(f"Still {first_posterior}", f"About {second_posterior}", f"Back to {initial_prior}"),
        correct_option_index=1,
        answer_explanation=(
            f"She does not start again: her [posterior] of {first_posterior} is her new [prior], and the theorem "
            "runs once more. Now slide her first belief to 100%. No news can move someone who is certain."
        ),
        render_demo=lambda component: component.render_slider("Her belief at kick-off", frames, initial_prior),
        related_page="explain",
        related_page_label="watch a belief move step by step",
    )


def _build_update_frame(prior: Fraction) -> Markup:
    updates = chain_bayes_updates(prior, _EVIDENCE_LIKELIHOODS.values())
    first_posterior, second_posterior = (format_fraction_as_percent(update.posterior) for update in updates)
    evidence_labels = [
        (
            name,
            f"happens in {format_fraction_as_percent(likelihood_if_true)} of wins and "
            f"{format_fraction_as_percent(likelihood_if_false)} of other matches",
        )
        for name, (likelihood_if_true, likelihood_if_false) in _EVIDENCE_LIKELIHOODS.items()
    ]
    if prior in (0, 1):
        summary = f"She is certain, so her belief stays at {second_posterior} whatever happens."
    else:
        prior_text = format_fraction_as_percent(prior)
        summary = f"Her belief in a win goes from {prior_text} to {first_posterior} to {second_posterior}."
    formulas = (
        format_html('<p class="sum {}"><small>{}</small>{}</p>', ANSWER_CLASS, _FORMULA, format_bayes_formula(update))
        for update in updates
    )
    return build_frame_html(
        summary, build_update_chain_html(updates, evidence_labels), build_div("beside centred", *formulas)
    )


def _create_update_from_marginal(evidence_percent: int) -> BayesUpdate:
    return BayesUpdate(
        prior=_INITIAL_PRIOR,
        likelihood_if_true=to_exact_fraction(0.3),
        evidence=to_exact_fraction(evidence_percent, 100),
    )


def build_consistency_lesson() -> Lesson:
    """Build the lesson in which P(E) lies outside the range that the prior and likelihood allow."""
    inconsistent = _create_update_from_marginal(evidence_percent=60)
    consistent = chain_bayes_updates(_INITIAL_PRIOR, _EVIDENCE_LIKELIHOODS.values())[0]
    evidence = format_fraction_as_percent(inconsistent.evidence)
    frames = {
        format_fraction_as_percent(update.evidence): _build_consistency_frame(update)
        for update in map(_create_update_from_marginal, range(24, 71, 2))
    }
    return Lesson(
        title="The numbers must fit together",
        introduction=(
            "A friend tells it with other numbers. The team wins "
            f"{format_fraction_as_percent(inconsistent.prior)} of its matches. The rivals score first in "
            f"{format_fraction_as_percent(inconsistent.likelihood_if_true)} of those wins, and in {evidence} of all "
            f"matches. The theorem gives {format_bayes_formula(inconsistent)} again."
        ),
        question="Can the friend's three numbers all be true?",
        options=("Yes", "No"),
        correct_option_index=1,
        answer_explanation=(
            "The formula answers even when its inputs cannot all hold. The fan's own version can: the rivals score "
            f"first in {format_fraction_as_percent(consistent.likelihood_if_true)} of wins and "
            f"{format_fraction_as_percent(consistent.evidence)} of all matches, which also gives "
            f"{format_fraction_as_percent(consistent.posterior)}."
        ),
        render_demo=lambda component: component.render_slider("Rivals score first, in all matches", frames, evidence),
        related_page="data",
        related_page_label="see counts, which always fit together",
    )


def _build_outcome_bar_html(
    label: str, *, marginal: Fraction, joint: Fraction, color: str, is_answer: bool = False
) -> Markup:
    """Return a bar of length `joint` over one of length `marginal`, which it exceeds if the inputs are inconsistent."""
    marginal_count, joint_count = scale_to_counts(_MATCH_COUNT, marginal, joint)
    return format_html(
        '<div><p>{marginal_count} {label}. The rivals score first in <b class="{css_class}">{joint_count}</b> of them.'
        '</p><div class="matches" style="--tone:{color}"><i class="{css_class}" style="width:{joint_width}"></i>'
        '<span style="width:{marginal_width}"></span></div></div>',
        marginal_count=marginal_count,
        label=label,
        css_class=get_answer_class(is_answer),
        joint_count=joint_count,
        color=color,
        joint_width=format_css_percent(joint),
        marginal_width=format_css_percent(marginal),
    )


def _build_consistency_frame(update: BayesUpdate) -> Markup:
    lower_bound, upper_bound = map(format_fraction_as_percent, update.evidence_range)
    (evidence_count,) = scale_to_counts(_MATCH_COUNT, update.evidence)
    posterior = format_fraction_as_percent(update.posterior)
    note = f"That is {format_fraction_as_percent(update.likelihood_if_false)} of the other matches."
    if update.is_valid:
        summary = f"These numbers can all hold, and the chance of a win is {posterior}."
        note += f" Anything from {lower_bound} to {upper_bound} overall fits."
    else:
        summary = f"The formula gives {posterior}, but these numbers cannot all hold."
        note += f" Only {lower_bound} to {upper_bound} overall can fit."
    return build_frame_html(
        summary,
        format_html("<p><b>Take {} matches. The rivals must score first in {}.</b></p>", _MATCH_COUNT, evidence_count),
        build_div(
            "stack",
            _build_outcome_bar_html("are wins", marginal=update.prior, joint=update.joint, color=POSITIVE_COLOR),
            _build_outcome_bar_html(
                "are not",
                marginal=1 - update.prior,
                joint=update.joint_if_false,
                color=NEGATIVE_COLOR if update.is_valid else INVALID_COLOR,
                is_answer=True,
            ),
        ),
        build_note_html(note, VALID_COLOR if update.is_valid else INVALID_COLOR),
    )
