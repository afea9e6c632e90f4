"""Figures, annotated photos and the HTML report."""
