"""From files and frames of any format to tables of text."""
