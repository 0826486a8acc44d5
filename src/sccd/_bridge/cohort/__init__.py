"""Gene modules of single cells, and their scores in a cohort of bulk samples."""
