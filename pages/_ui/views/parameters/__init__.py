"""Views of the Parameters page."""
