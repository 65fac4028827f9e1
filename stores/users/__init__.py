"""Users' events, and the user memory in both views."""
