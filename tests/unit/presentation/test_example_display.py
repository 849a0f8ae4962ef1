"""The shared row description and message segmentation."""

import numpy as np
import pytest

from nbcore.data.example import Example
from nbcore.inspection.explanation import explain_example
from nbcore.presentation.example_text import summarize_example
from nbcore.presentation.message_highlighting import HighlightedWord, segment_message
from nbcore.settings import Settings
from nbcore.training.study import Study

MESSAGES_CSV = b"label,text\nspam,free prize\nspam,free cash\nham,lunch today\nham,free lunch\n"


def test_summarize_example_omits_missing_values():
    example = Example("two  spaces", {"age": 3.5, "fare": None, "port": "S"})
    without_isolates = summarize_example(example, column_names={}).replace("\u2068", "").replace("\u2069", "")
    assert without_isolates == "two spaces · age = 3.5 and port = “S”"


def test_segment_message_preserves_text_and_log_odds():
    model = Study(MESSAGES_CSV).get_model(Settings(label="label", kinds={"text": "text"}, test_size=0.0))
    message = "Free, free zebra!"
    class_pair = model.classes.index("spam"), model.classes.index("ham")
    segments = segment_message(explain_example(model, Example(message)), class_pair, max_characters=100)
    words = [segment for segment in segments if isinstance(segment, HighlightedWord)]
    assert "".join(segment if isinstance(segment, str) else segment.text for segment in segments) == message
    assert [word.is_counted for word in words] == [True, True, False]
    # Both classes have four tokens, so the smoothed likelihood ratio of "free" is (2 + 1) / (1 + 1).
    assert [word.contribution for word in words] == pytest.approx([np.log(1.5), np.log(1.5), 0])
    assert "1.5× toward" in words[0].tooltip
    assert "is skipped" in words[2].tooltip
