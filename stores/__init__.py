"""The catalogue, the events, the user memory and the index folder."""
