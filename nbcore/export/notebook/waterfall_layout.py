"""Conversion of the Plotly waterfall to positions and labels, from which HTML draws it without a script."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from markupsafe import Markup

from nbcore.charts.waterfall import plot_waterfall
from nbcore.inspection.explanation import Explanation


class WaterfallBar(NamedTuple):
    """One row. `start` and `end` are percentages of the axis; `tooltip` is plain text."""

    label: Markup
    start: float
    end: float
    color: str
    factor: Markup
    probability: Markup
    tooltip: str


@dataclass(frozen=True)
class WaterfallLayout:
    """Positions are percentages of the axis. Labels are `Markup`, because Plotly's escaped text is valid HTML."""

    bars: list[WaterfallBar]
    boundary: float
    has_threshold: bool
    ticks: list[tuple[float, Markup]]
    # Left of the boundary, right of it, and above the probabilities.
    headings: list[Markup]
    axis_title: Markup

    @classmethod
    def from_explanation(cls, explanation: Explanation) -> Self:
        """Lay out `plot_waterfall(explanation)`."""
        figure = plot_waterfall(explanation)
        trace, layout = figure.data[0].to_plotly_json(), figure.layout.to_plotly_json()
        axis = layout["xaxis"]
        x_min, x_max = axis["range"]

        def compute_position(x: float) -> float:
            return round(100 * float((x - x_min) / (x_max - x_min)), 2)

        bars = [
            WaterfallBar(
                label=Markup(layout["yaxis"]["ticktext"][row]),
                start=compute_position(trace["base"][index]),
                end=compute_position(trace["base"][index] + trace["x"][index]),
                color=trace["marker"]["color"][index],
                factor=Markup(trace["text"][index]),
                probability=Markup(layout["yaxis2"]["ticktext"][row]),
                tooltip=Markup(trace["hovertext"][index].replace("<br>", " · ")).striptags(),
            )
            for index, row in enumerate(trace["y"])
        ]
        boundary_shape = layout["shapes"][0]
        return cls(
            bars=bars,
            boundary=compute_position(boundary_shape["x0"]),
            has_threshold="dash" in boundary_shape["line"],
            ticks=[
                (compute_position(x), Markup(label))
                for x, label in zip(axis["tickvals"], axis["ticktext"], strict=True)
                if x_min <= x <= x_max
            ],
            headings=[Markup(annotation["text"]) for annotation in layout["annotations"][:3]],
            axis_title=Markup(axis["title"]["text"]),
        )
