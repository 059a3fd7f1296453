"""The nodes of the graph, and the views of history that they share."""
