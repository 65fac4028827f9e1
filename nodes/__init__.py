"""The typed state and the stages that act on it."""
