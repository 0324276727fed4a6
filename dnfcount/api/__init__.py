"""Picks the method and assembles the answer. `public` is the documented Python interface."""
