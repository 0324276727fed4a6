"""Importance measures: exact from a circuit's gradient, or else sampled."""
