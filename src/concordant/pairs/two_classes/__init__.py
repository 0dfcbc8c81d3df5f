"""Counting the pairs of a case and a control."""
