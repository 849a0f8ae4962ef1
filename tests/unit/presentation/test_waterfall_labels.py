"""The waterfall's scale, names and colors."""

import html
import math
from itertools import permutations

import pytest

from nbcore import NaiveBayes
from nbcore.charts.style import (
    MIN_PALETTE_COLOR_DISTANCE,
    NEUTRAL_COLOR,
    compute_color_distance,
    get_class_color,
    get_class_pair_colors,
    wrap_plotly_text,
)
from nbcore.charts.waterfall import plot_waterfall
from nbcore.formatting.numbers import format_rounded_ratio


@pytest.mark.parametrize(
    ("repeat_count", "expected_labels"),
    [
        (3, ["even", "× 8", "÷ 2", "4 to 1"]),
        (24, ["even", "× 17 million", "÷ 2", "8.39 million to 1"]),
        (92, ["0", "+92", "−1", "+91"]),
    ],
)
def test_every_bar_has_a_factor_or_points_without_an_exponent(repeat_count, expected_labels):
    estimator = NaiveBayes().fit(["lunch", "prize"], ["ham", "spam"])
    figure = plot_waterfall(estimator.explain("prize " * repeat_count + "lunch"))
    assert list(figure.data[0].text) == expected_labels
    assert figure.layout.xaxis.title.text.startswith("Points for spam" if repeat_count == 92 else "Chance of spam")
    assert not any("× 10" in label for label in figure.layout.xaxis.ticktext)


@pytest.mark.parametrize(
    ("ratio", "expected_text"),
    [(4.53, "4.5"), (999_000, "999,000"), (999_999, "1 million"), (2.5e9, "2.5 billion"), (1e12, "over a trillion")],
)
def test_format_rounded_ratio(ratio, expected_text):
    assert format_rounded_ratio(math.log(ratio)) == expected_text


@pytest.mark.parametrize(
    ("text", "expected_lines"),
    [
        ("card_not_working", ["card_not_", "working"]),
        ("late <b> flight", ["late <b>", "flight"]),
        ("x" * 12, ["x" * 10 + "\u200b", "xx"]),
        ("abcdefghij k", ["abcdefghij", "k"]),
    ],
)
def test_wrapped_text_is_complete_and_escaped(text, expected_lines):
    wrapped_text = wrap_plotly_text(text, 10)
    assert [html.unescape(line) for line in wrapped_text.split("<br>")] == expected_lines
    assert "<b>" not in wrapped_text


def test_any_two_classes_get_distinct_colors_and_the_first_keeps_its_own():
    for class_pair in permutations(range(77), 2):
        first_color, second_color = get_class_pair_colors(*class_pair)
        assert first_color == get_class_color(class_pair[0])
        assert second_color != NEUTRAL_COLOR
        assert compute_color_distance(first_color, second_color) >= MIN_PALETTE_COLOR_DISTANCE
        if max(class_pair) < 4:
            assert second_color == get_class_color(class_pair[1])


def test_word_that_rules_out_the_contrast_class_multiplies_the_odds_by_infinity():
    estimator = NaiveBayes(alpha=0).fit(["lunch", "prize"], ["ham", "spam"])
    assert list(plot_waterfall(estimator.explain("prize")).data[0].text) == ["even", "× ∞", "certain"]
