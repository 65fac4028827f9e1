"""Errors whose message is written for the user. The command line prints them as one line."""


class R3RecError(Exception):
    """Something that the user can put right."""


class InputError(R3RecError, ValueError):
    """A file, a setting or a request cannot be used as it is."""


class StoreError(R3RecError):
    """An index is missing, damaged, busy, unreachable or from a newer version."""


class LLMError(R3RecError):
    """The model server refuses the key, the model's name or the endpoint."""
