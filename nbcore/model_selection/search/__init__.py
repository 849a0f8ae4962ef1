"""Hyperparameter search by leave-one-out."""
