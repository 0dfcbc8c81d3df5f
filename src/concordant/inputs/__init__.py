"""The caller's data, turned once into checked arrays."""
