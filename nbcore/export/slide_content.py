"""The `Slide` type, shared by the slide builders and renderers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import plotly.graph_objects as go

MAX_CLASS_BARS = 10


@dataclass(frozen=True)
class Slide:
    """The content of one slide. All text is plain and must be escaped by the renderer."""

    headline: str
    # Called with the keyword argument `height`, in pixels.
    chart: Callable[..., go.Figure] | None = None
    # Each is (name, value, caption).
    cards: Sequence[tuple[str, str, str]] = ()
    points: Sequence[str] = ()
    # The header row, followed by the data rows.
    table: Sequence[Sequence[str]] = ()
    # Speaker notes.
    notes: str = ""
    # Whether the text is exempt from the presenter's nouns.
    is_verbatim: bool = False
    # Whether the first cell of each data row is text from the dataset, which is exempt too.
    has_verbatim_cells: bool = False
    # `build_edited_slide` sets the rest. The digest covers the generated headline and the values of the cards.
    generated_headline: str = ""
    # The topic as displayed, which marks an appendix slide as such.
    topic_label: str = ""
    figures_digest: str = ""
    is_headline_stale: bool = False
