"""Views of the Decide page."""
