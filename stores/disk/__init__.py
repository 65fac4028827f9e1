"""The index folder: its database, its generations and their formats."""
