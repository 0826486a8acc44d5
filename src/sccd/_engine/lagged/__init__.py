"""Time-lagged regulation: one gene's level against another's change."""
