"""What the log and the catalogue's text say about items and pairs of items."""
