"""The button label for each kind of example row."""

from nbcore.inspection.representative_rows import ExampleKind

EXAMPLE_LABELS = {
    ExampleKind.CONFIDENT_CORRECT: "A clear case",
    ExampleKind.SMALLEST_MARGIN: "Closest call",
    ExampleKind.LARGEST_ERROR: "Worst mistake",
}
