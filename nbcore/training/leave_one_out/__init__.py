"""Exact leave-one-out scores, computed by subtracting counts."""
