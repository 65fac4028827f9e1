"""A shop's rules: filters, caps and variety."""
