"""Everything for an ordered outcome: a censored time, a measurement or a grade."""
