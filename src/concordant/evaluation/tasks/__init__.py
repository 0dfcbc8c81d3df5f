"""One task for each kind of outcome: its checks, its computation and its wording."""
