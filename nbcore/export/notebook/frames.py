"""An explanation and a model's parameters as DataFrames."""

import numpy as np
import pandas as pd

from nbcore.inspection.explanation import Explanation
from nbcore.inspection.word_attribution import WordExplanation
from nbcore.model.classifier import Model
from nbcore.numerics import compute_log_ratio
from nbcore.presentation.parameter_tables import build_column_parameter_table
from nbcore.presentation.word_table import build_term_parameter_table


def build_explanation_frame(explanation: Explanation) -> pd.DataFrame:
    """Return a row for the baseline and for each term. The `log_score_CLASS` columns sum to `explanation.scores`.

    `contribution` is the row's part of the log odds of the predicted class against the runner-up. Terms with TF-IDF
    weights add the column `weight`.
    """
    terms = explanation.terms
    includes_absent_terms = isinstance(explanation, WordExplanation) and explanation.empty_log_likelihood is not None
    weights = [term.weight for term in terms]
    log_scores = np.vstack([explanation.baseline, explanation.log_likelihoods])
    return pd.DataFrame(
        {
            "feature": ["(empty message)" if includes_absent_terms else "(prior)", *(term.feature for term in terms)],
            "kind": ["baseline", *(term.kind for term in terms)],
            "value": [None, *(term.value for term in terms)],
            "times": [1, *(term.times for term in terms)],
            **({"weight": np.array([None, *weights], float)} if any(weights) else {}),
            "contribution": compute_log_ratio(*log_scores[:, explanation.ranked_classes[:2]].T),
            **{f"log_score_{name}": log_scores[:, index] for index, name in enumerate(explanation.model.classes)},
        }
    )


def build_parameter_frame(model: Model) -> pd.DataFrame:
    """Return the parameter table of the terms, followed by that of the numeric and categorical columns."""
    tables = [build_term_parameter_table(model)] if model.text_likelihood else []
    if columns := [column for column, kind in model.kinds.items() if kind != "text"]:
        tables.append(build_column_parameter_table(model, columns))
    return pd.concat([table.to_pandas() for table in tables], ignore_index=True)
