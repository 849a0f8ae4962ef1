"""Views of the Save page."""
