"""Files and frames to typed columns. It knows column names and kinds, and no statistics."""
