"""Views of the Hand-outs page."""
