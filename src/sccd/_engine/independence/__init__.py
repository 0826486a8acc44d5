"""Conditional independence tests, behind one batched interface."""
