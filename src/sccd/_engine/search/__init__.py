"""Searches: each turns a table and constraints into a graph."""
