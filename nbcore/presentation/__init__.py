"""Formats engine results as sentences, labels and display tables."""
