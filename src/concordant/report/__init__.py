"""Figures, printed tables and the HTML page."""
