"""The `nbexplain` command line."""
