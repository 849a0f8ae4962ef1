"""Training rows that leave-one-out scores flag as suspected mislabeled."""

from nbcore.diagnostics.error_analysis import MISLABEL_ODDS_THRESHOLD, select_rows_to_review
from nbcore.formatting.strings import format_count, get_row_noun
from nbcore.presentation.glossary import GLOSSARY
from nbcore.presentation.next_step_summaries import CLASS_OVERLAP_MESSAGE
from nbcore.training.leave_one_out.training_scores import score_training_rows
from nbcore.training.run import Run
from pages._ui.session.workspace import get_workspace
from pages._ui.views.evaluate.matrix_widget import render_row_predictions
from pages._ui.widgets.markup import build_tooltip_html, render_alert, render_html


def describe_scored_rows(run: Run, scored_row_count: int) -> str:
    """Return a noun phrase for the scored training rows: all of them, or a sample of `scored_row_count`."""
    training_row_count = len(run.training.train_rows)
    description = format_count(training_row_count, f"training {get_row_noun(run.model.kinds)}")
    if scored_row_count < training_row_count:
        return f"a sample of {scored_row_count:,} of the {description}"
    return description


def render_label_errors(run: Run) -> None:
    """List the suspected mislabeled training rows, most confident first."""
    loo_scores = score_training_rows(get_workspace().study.cache, run)
    review = select_rows_to_review(run, loo_scores.rows, loo_scores.log_scores)
    suspected_count = review.suspected_count
    subject = f"{suspected_count:,}" if suspected_count else "none"
    verb = "look" if suspected_count > 1 else "looks"
    title = f"Of {describe_scored_rows(run, len(loo_scores.rows))}, {subject} {verb} wrongly labelled."
    if review.has_class_overlap:
        title = f"Of {describe_scored_rows(run, len(loo_scores.rows))}, {subject} {verb} more like another class."
        is_truncated = len(review.listed.rows) < suspected_count
        note = f" Only the {len(review.listed.rows):,} surest are listed." if is_truncated else ""
        render_alert(CLASS_OVERLAP_MESSAGE + note)
    render_row_predictions(run, review.listed, title, prediction_header="Looks like", shows_labels=True)
    render_html(
        '<p class="nb-caption">Each {} is judged by a model trained on all the others ({}), and is listed if another '
        "class is at least {} times as likely as its label. The model may be the one that is wrong, so read "
        "it first; you can relabel or drop it in Explain.</p>",
        get_row_noun(run.model.kinds),
        build_tooltip_html("leave-one-out", GLOSSARY["Leave-one-out"]),
        MISLABEL_ODDS_THRESHOLD,
    )
