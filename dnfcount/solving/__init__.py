"""Exact counting. `portfolio` runs three techniques in turns; `inclusion_exclusion` is apart."""
