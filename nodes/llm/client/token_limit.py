"""How many tokens a reply may take."""

ANSWER_TOKENS = 512
"""Enough for an answer. More would let a small model ramble, and some servers reserve it all."""
THINKING_TOKENS = (4096, 16_384)


class TokenLimit:
    """The user's limit, or else one that grows to what the model's thinking needs."""

    def __init__(self, fixed: int | None) -> None:
        self._fixed = fixed
        self._needed = ANSWER_TOKENS

    def at_least(self, wanted: int, thinks: bool) -> int:
        return self._fixed or max(wanted, self._needed, THINKING_TOKENS[0] if thinks else 0)

    def above(self, limit: int) -> int | None:
        return None if self._fixed else next((n for n in THINKING_TOKENS if n > limit), None)

    def remember(self, needed: int) -> None:
        self._needed = max(self._needed, needed)
