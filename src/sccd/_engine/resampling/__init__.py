"""Drawing rows, and what many fits say together."""
