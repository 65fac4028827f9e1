"""Domain types, settings, errors, file readers and the sample."""
