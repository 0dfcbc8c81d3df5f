"""The only compiled code: ordering, the tally for two classes, the sweep for ordered outcomes."""
