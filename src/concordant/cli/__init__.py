"""The `concordant` command."""
