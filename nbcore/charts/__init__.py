"""Plotly figures and chart specifications, built from the engine's results."""
