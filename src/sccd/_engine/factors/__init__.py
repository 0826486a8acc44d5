"""Latent factors and gene modules."""
