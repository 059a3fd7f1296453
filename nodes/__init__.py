"""Each file at this level is one node of the graph."""
