"""Plain-text formatting of numbers and strings."""
