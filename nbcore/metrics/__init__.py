"""Classification metrics, which take and return arrays."""
