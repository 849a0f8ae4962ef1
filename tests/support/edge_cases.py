"""Strings that must stay literal text, grouped by the interpreter that could misread them."""

from tests.support.synthetic import build_message_csv

MARKUP_STRINGS = ["<b>x</b>", "![x](/y.png)", "שלום $1$ %{x}"]
MARKDOWN_STRINGS = ["win ca$h and pri$es", "![x](/y.png)", "<b>x</b>", ":red[x]", "=1+1"]
TEMPLATE_STRING = "</script><b id=x>$x$ {{ 7*7 }}</b>"
SHELL_STRINGS = ["it's", 'a "b"', "$(touch made)", "`touch made`", "-x", "a,b", "a\\b", "{0}", "شيء", "x'''y", "a\nb"]
FORMULA_STRINGS = ["=1+1", "@SUM(A1)", "<r>x</r>", "+cmd", "http://example.invalid/a", "{=A1}"]

MARKUP_CSV = build_message_csv(
    (name, f"{MARKUP_STRINGS[row % 3]} w{row}") for name in MARKUP_STRINGS for row in range(9)
)
