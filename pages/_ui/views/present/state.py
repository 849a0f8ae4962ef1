"""State of the Present page."""

from dataclasses import dataclass


@dataclass
class PresentPageState:
    """`slide_index` is zero-based, unlike the `slide` query parameter."""

    slide_index: int = 0
    # In pixels at a viewport scale of 1. It follows the window's aspect ratio.
    chart_height: int = 0
