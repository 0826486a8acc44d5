"""Files as people save them: tables, expression matrices, gene lists, gene sets and networks."""
