"""Orders, ranks, merges and group codes."""
