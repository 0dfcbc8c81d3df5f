"""Where rows are held and dealt out: in memory, on disk or on Spark."""
