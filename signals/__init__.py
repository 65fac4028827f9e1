"""The equations and the learned models. Nothing here reads or writes a file."""
