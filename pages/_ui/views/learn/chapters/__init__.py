"""One module for each chapter."""
