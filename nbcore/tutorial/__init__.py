"""Toy models and Bayes' rule for the Learn page."""
