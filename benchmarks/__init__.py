"""Whole-process timings beside the peers. Run `make bench`, or `python -m benchmarks --help`."""
