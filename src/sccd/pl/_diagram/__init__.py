"""The parts of a network picture, for figures and for the interactive page. Lengths are in points."""
