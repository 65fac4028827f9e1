"""`r3rec serve`: the HTTP service and its explorer page."""
