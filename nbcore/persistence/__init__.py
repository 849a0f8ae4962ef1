"""Model files, project files and URL state."""
