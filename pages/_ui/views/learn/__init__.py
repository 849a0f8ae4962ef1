"""Views of the Learn page."""
