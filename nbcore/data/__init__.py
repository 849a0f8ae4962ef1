"""Value types: tables, datasets, features, labels, edits and diagnostics."""
