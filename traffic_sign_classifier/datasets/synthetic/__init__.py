"""Training images that are drawn, not photographed."""
