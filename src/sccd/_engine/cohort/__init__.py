"""Statistics of bulk cohorts."""
