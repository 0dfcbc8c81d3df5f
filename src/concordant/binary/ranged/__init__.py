"""Exact statistics of two classes from ranges of the rows, the same on every engine.

An engine only stores rows and deals them out. Each range is measured apart, and the few numbers
that come back combine exactly.
"""
