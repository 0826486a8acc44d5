"""Decomposable scores of a node given its parents."""
