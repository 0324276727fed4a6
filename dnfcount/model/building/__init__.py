"""Makes formulas of named clauses, probability tables and Python objects."""
