"""Algorithms on plain arrays, which know neither AnnData nor gene names."""
