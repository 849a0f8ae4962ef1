"""Views of the Experiment page."""
