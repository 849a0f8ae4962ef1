"""Exporters for reports, workbooks, datasets and scripts."""
