"""Wiring: the recommend graph, its batch runner and the index graph."""
