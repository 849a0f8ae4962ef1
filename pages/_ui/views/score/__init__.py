"""Views of the Score page."""
