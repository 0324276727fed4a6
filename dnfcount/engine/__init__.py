"""Chooses how to count, runs it, and turns the outcome into a result."""
