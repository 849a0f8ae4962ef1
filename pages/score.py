"""Score page: batch predictions for an uploaded file."""

from nbcore.errors import InputError
from nbcore.formatting.strings import get_row_noun
from nbcore.presentation.scoring import format_prediction_counts
from pages._ui.session.workspace import get_workspace
from pages._ui.views.score.column_menus import render_column_menus
from pages._ui.views.score.results import get_current_predictions, render_predictions, render_scoring_uploader
from pages._ui.widgets.markup import render_headline

model = get_workspace().model
predictions = None
answer = f"Upload new {get_row_noun(model.kinds)}s to get a verdict for each, with its probability and its reasons."
try:
    predictions = get_current_predictions()
except InputError as error:
    answer = str(error)
if predictions is not None:
    answer = format_prediction_counts(predictions.summary, model)
render_headline("What does the model make of a new file?", answer)
render_scoring_uploader()
render_column_menus()
if predictions is not None:
    render_predictions(predictions)
