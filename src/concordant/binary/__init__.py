"""Everything for an outcome with two classes."""
