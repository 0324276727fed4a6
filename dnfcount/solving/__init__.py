"""Exact counting. `race` sets three techniques on a core; `inclusion_exclusion` is apart."""
