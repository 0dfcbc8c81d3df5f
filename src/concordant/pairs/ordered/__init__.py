"""Counting the pairs of an ordered or censored outcome."""
