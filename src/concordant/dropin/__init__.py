"""Other libraries' functions under their own signatures. Change the import, and nothing else.

Each gives the original's value wherever that is finite. docs/equivalents.md lists the exceptions.
"""
