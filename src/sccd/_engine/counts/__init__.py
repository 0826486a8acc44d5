"""What count noise and sequencing depth do to dependence, and the remedies."""
