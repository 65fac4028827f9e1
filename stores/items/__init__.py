"""The catalogue and its text vectors."""
