"""Typed findings about the data. Each class has one formatter in `nbcore.presentation.diagnostics`."""
