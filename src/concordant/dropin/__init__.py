"""Other libraries' functions under their own signatures. Change the import, and nothing else.

Two things differ on purpose: scores tie only when equal, and an undefined result raises.
"""
