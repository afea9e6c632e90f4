"""Scores for crops and for scenes."""
