"""Views of the Map page."""
