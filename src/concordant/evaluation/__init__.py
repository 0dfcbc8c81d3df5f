"""`evaluate`: its options, a task for each kind of outcome, and the report."""
