"""Notebook displays, which are HTML and CSS with no script, and DataFrames."""
