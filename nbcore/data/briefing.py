"""The presenter's edits to the slides. The field names are part of the project file format."""

from dataclasses import dataclass, field
from typing import Literal

type Preset = Literal["briefing", "how-it-works"]


@dataclass(frozen=True)
class SlideEdits:
    """Overrides for one slide. An empty string keeps the generated text."""

    headline: str = ""
    # The slide's `figures_digest` at the time when `headline` was written.
    figures_digest: str = ""
    notes: str = ""


@dataclass(frozen=True)
class BriefingEdits:
    """Overrides for the whole deck. Slides are identified by topic, and unknown topics are ignored."""

    preset: Preset = "briefing"
    title: str = ""
    # Singular replacements for "message" or "row", and for "class".
    row_noun: str = ""
    class_noun: str = ""
    recommendation: str = ""
    # The worked example of the hand-outs, in place of one that is derived from the data.
    example_message: str = ""
    order: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    slides: dict[str, SlideEdits] = field(default_factory=dict)
