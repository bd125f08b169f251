"""Figures, tables and pages for results computed elsewhere."""
