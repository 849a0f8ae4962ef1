"""The demo page: one self-contained HTML file that scores messages and rows in the browser."""
