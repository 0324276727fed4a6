"""One formula under many vectors of probabilities."""
