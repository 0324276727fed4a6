"""Bytes to Formula."""
