"""Intervals, tests, comparisons and the bootstrap, for any estimate."""
