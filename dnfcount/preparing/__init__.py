"""From a formula and evidence to the core that every method counts, and its free bounds."""
