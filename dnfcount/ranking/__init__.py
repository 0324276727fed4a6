"""Per-variable importance measures, from a compiled formula or from sampled solutions."""
