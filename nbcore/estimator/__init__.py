"""`NaiveBayes`, the Python interface."""
