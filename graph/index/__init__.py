"""The index graph, and the writes that run it."""
