"""The result of `NaiveBayes.explain`. Its methods import pandas, Plotly and Jinja only when they are called."""

# `inspect.signature` would otherwise evaluate the names that are imported only for type checking.
from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from nbcore.errors import InputError
from nbcore.estimator.inputs import find_class_index
from nbcore.formatting.numbers import format_class_probability
from nbcore.formatting.strings import format_count, truncate_text
from nbcore.inspection.word_attribution import group_terms_by_word
from nbcore.presentation.ignored_features import DescribedExplanation

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

_PROBABILITY_COLUMN_WIDTH = 80


class NotebookExplanation(DescribedExplanation):
    """An explanation that displays itself in a notebook, and converts to a DataFrame or a figure."""

    def __repr__(self) -> str:
        outcome = "tie" if self.top_classes else "no possible class"
        if self.prediction is not None:
            probability = format_class_probability(self.scores, self.top_classes[0])
            outcome = f"{truncate_text(self.prediction, 32)!r}, {probability}"
        return f"<Explanation: {outcome}, {format_count(len(self.terms), 'term')}>"

    def _repr_html_(self) -> str:
        from nbcore.export.notebook.explanation_display import render_explanation_html

        return render_explanation_html(self)

    def to_frame(self, by: Literal["word", "term"] = "word") -> pd.DataFrame:
        """Return a row for the baseline and for each word or column. The `log_score_CLASS` columns sum to `scores`.

        `by="term"` lists `terms` instead of whole words: stems, pairs and n-grams, as the model counts them.
        """
        from nbcore.export.notebook.frames import build_explanation_frame

        if by not in ("word", "term"):
            raise InputError(f"by cannot be {by!r}; choose 'word' or 'term'.")
        return build_explanation_frame(group_terms_by_word(self) if by == "word" else self)

    def plot_waterfall(self, against: Any = None, *, max_bars: int = 9) -> go.Figure:
        """Plot the odds of the predicted class against the class `against`, by default the runner-up.

        The words and columns beyond the largest `max_bars` share one bar.
        """
        from nbcore.charts.standalone import build_standalone_figure
        from nbcore.charts.waterfall import plot_waterfall

        if max_bars < 1:
            raise InputError(f"max_bars cannot be {max_bars!r}; use an integer that is at least 1.")
        contrast_class = None if against is None else find_class_index("against", against, self.model)
        if contrast_class == self.ranked_classes[0]:
            raise InputError(f"against={against!r} is the predicted class; choose another class.")
        # `plot_waterfall` reduces this height to what its rows need.
        max_height = 270 + 30 * max_bars
        figure = plot_waterfall(self, contrast_class, max_contributions=max_bars, height=max_height)
        return build_standalone_figure(figure, right_margin=_PROBABILITY_COLUMN_WIDTH)
