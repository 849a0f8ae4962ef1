"""Views of the Explain page."""
