"""One package of views for each page."""
