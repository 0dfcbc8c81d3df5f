"""`evaluate`: from a table, a file or an engine to a report."""
