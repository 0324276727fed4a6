"""Reads formulas, probabilities and scenarios. `formulas` picks the module for a format."""
