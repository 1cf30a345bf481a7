"""Proving that a pick which is not identical is still upstream's change, and nothing else.

`pick.py` decides. The package goes by git's merges and by equality, and an import contract keeps similarity and
titles out of it. Whatever it cannot prove is a gap, which a person must accept.
"""
