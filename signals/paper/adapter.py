"""The adapter W_h, which fuses intent and polarity into the query state h_u (§2.1.2)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from r3rec.signals.numeric.arrays import Floats, dots
from r3rec.signals.paper.intent import intent_vectors
from r3rec.signals.paper.polarity import Horizons, polarity_vectors
from r3rec.signals.paper.words import Embed, Words

STEPS = 100
BATCH = 128


def interest_vectors(intents: Words, polarity: Horizons, embed: Embed) -> Floats:
    """For each user, the rows z_u, q^S and q^L."""
    short, long = (polarity_vectors(sides, embed) for sides in polarity)
    return np.stack([intent_vectors(intents, embed), short, long], axis=1)


@dataclass(frozen=True)
class Adapter:
    weights: Floats
    bias: Floats

    def fuse(self, interests: Floats) -> Floats:
        """h_u = W_h [z_u; q^S; q^L] + b_h, and zero for a user of whom nothing is known."""
        joined = interests.reshape(len(interests), -1)
        return (dots(self.weights, joined).T + self.bias) * joined.any(axis=1, keepdims=True)

    @classmethod
    def fit(cls, interests: Floats, seed: int) -> Self:
        """Minimise L_align over users × 3 × width, starting from the mean of the three parts."""
        import torch

        parts = torch.tensor(interests)
        width = parts.shape[2]
        weights = (torch.eye(width).repeat(1, 3) / 3).requires_grad_()
        bias = torch.zeros(width, requires_grad=True)
        optimiser = torch.optim.Adam([weights, bias], lr=5e-4, fused=True)
        random = torch.Generator().manual_seed(seed)
        for _ in range(STEPS if len(parts) else 0):
            batch = parts[torch.randint(len(parts), (BATCH,), generator=random)]
            fused = torch.nn.functional.linear(batch.flatten(1), weights, bias)
            optimiser.zero_grad()
            (1 - torch.cosine_similarity(fused[:, None], batch, dim=2)).mean().backward()
            optimiser.step()
        return cls(weights.detach().numpy(), bias.detach().numpy())
