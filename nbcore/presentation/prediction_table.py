"""Display table of batch predictions."""

import numpy as np
import pyarrow as pa

from nbcore.data.conversion import cast_to_strings
from nbcore.data.labels import NO_PREDICTION
from nbcore.data.one_hot import read_label_column
from nbcore.formatting.numbers import format_class_probability
from nbcore.streaming.scoring import BatchPredictions, get_review_mask, score_batch_rows

PREDICTION_COLUMN_TOOLTIPS = {
    "Row": "Its place among the file’s rows",
    "Strongest reasons": "What most favours the verdict over the runner-up",
}


def build_prediction_table(
    predictions: BatchPredictions, row_indices: np.ndarray, max_feature_columns: int
) -> pa.Table:
    """Return the text, prediction, probability, label, reasons and other features of the rows `row_indices`."""
    model, batch = predictions.model, predictions.batch
    scored_table, predicted = score_batch_rows(model, batch, row_indices)
    scores = model.compute_log_scores(batch.encoded.take_rows(row_indices))
    probability_heading = "Probability" if model.has_prior else "Share of the score"
    columns: dict[str, object] = {
        "Row": row_indices + 1,
        "Verdict": ["none" if index == NO_PREDICTION else model.display_names[index] for index in predicted],
        probability_heading: [
            "" if index == NO_PREDICTION else format_class_probability(row_scores, index)
            for row_scores, index in zip(scores, predicted, strict=True)
        ],
    }
    if model.review_rule:
        columns["Needs review"] = np.where(get_review_mask(model, scored_table), "yes", "no")
    if label_column := batch.column_mapping.label_column:
        columns["Label"] = cast_to_strings(read_label_column(scored_table, label_column))
    columns["Strongest reasons"] = scored_table.columns[-1]
    leading_headings = ["Row"]
    for feature, name in list(batch.column_mapping.source_columns.items())[:max_feature_columns]:
        # A trailing space distinguishes a source column from a heading of the same name.
        heading = f"{name} " if name in columns else name
        columns[heading] = cast_to_strings(scored_table[name])
        if model.kinds.get(feature) == "text":
            leading_headings.append(heading)
    return pa.table(dict.fromkeys(leading_headings) | columns)
