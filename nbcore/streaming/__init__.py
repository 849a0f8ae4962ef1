"""Training and scoring in batches, locally or on Spark."""
