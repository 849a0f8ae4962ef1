"""Selection and comparison of hyperparameters, thresholds and splits."""
