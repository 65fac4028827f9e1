"""A SASRec-style model: an item tower, and a causal transformer over its vectors.

Only training imports this module. Requests run the transformer through ONNX.
"""

import io
import math
import warnings

import torch
from torch import Tensor, nn
from torch.nn import functional

from r3rec.signals.numeric.arrays import Columns, Ints, locate
from r3rec.signals.sequence.model import WINDOW

WIDTH = 128
HEADS = 2
LAYERS = 2


class ContentTower(nn.Module):
    """What an item's text alone says about its place in sequences."""

    def __init__(self, text_width: int, term_count: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.text = nn.Linear(text_width, WIDTH, bias=False)
        self.terms = nn.Embedding(term_count, WIDTH, sparse=True)
        self.drop = nn.Dropout(dropout)
        # An orthogonal start keeps the encoder's similarities, which is all that a tiny log has.
        nn.init.orthogonal_(self.text.weight, gain=math.sqrt(text_width / WIDTH))
        nn.init.normal_(self.terms.weight, std=0.5 / math.sqrt(WIDTH))

    def forward(self, text: Tensor, terms: Tensor, weights: Tensor) -> Tensor:
        """A place in `terms` holds -1 where it has no known word."""
        is_known = terms >= 0
        used, places = terms[is_known].unique(return_inverse=True)
        sizes = is_known.sum(dim=1)
        words = functional.embedding_bag(
            places,
            self.terms(used),
            sizes.cumsum(0) - sizes,
            mode="sum",
            per_sample_weights=self.drop(weights[is_known]),
        )
        return self.text(text) + words


def content_inputs(items: Columns, known_terms: Ints) -> tuple[Tensor, Tensor, Tensor]:
    return (
        torch.tensor(items["text"]),
        torch.tensor(locate(known_terms, items["words"])),
        torch.tensor(items["words_weights"]),
    )


class Block(nn.Module):
    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.drop = SequenceDropout(dropout)
        self.attend = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.mix = nn.Linear(WIDTH, WIDTH)
        self.feed = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, WIDTH)
        )

    def forward(self, x: Tensor, last_only: bool = False) -> Tensor:
        heads = self.attend(x).reshape(x.shape[0], -1, 3, HEADS, WIDTH // HEADS)
        query, key, value = heads.permute(2, 0, 3, 1, 4).unbind()
        if last_only:
            x, query = x[:, -1:], query[:, :, -1:]
        # Written out, since torch's fused kernel takes three times as long on short sequences.
        scores = query @ key.transpose(2, 3) / math.sqrt(WIDTH // HEADS)
        if not last_only:
            scores = scores + scores.new_full(scores.shape[2:], -1e4).triu(1)
        attended = scores.softmax(-1) @ value
        x = x + self.drop(self.mix(attended.transpose(1, 2).flatten(2)))
        return x + self.drop(self.feed(x))


class SessionTower(nn.Module):
    """Item vectors in; at each position, a query whose dot product with an item is its logit."""

    def __init__(self, dropout: float = 0.0) -> None:
        super().__init__()
        self.drop = SequenceDropout(dropout)
        self.positions = nn.Parameter(0.1 * torch.randn(WINDOW, WIDTH))
        self.blocks = nn.Sequential(*(Block(dropout) for _ in range(LAYERS)))
        self.log_scale = nn.Parameter(torch.tensor(math.log(12.0)))

    def forward(self, vectors: Tensor, last_only: bool = False) -> Tensor:
        x = self.drop(vectors * math.sqrt(WIDTH) / 2 + self.positions[: vectors.shape[1]])
        for block in self.blocks:
            x = block(x, last_only and block is self.blocks[-1])
        return functional.normalize(x, dim=-1) * self.log_scale.exp()

    def to_onnx(self) -> bytes:
        model = io.BytesIO()
        with warnings.catch_warnings(action="ignore"):
            # The tracing exporter takes a tenth of a second; the newer one takes several seconds.
            torch.onnx.export(
                _LastQuery(self).cpu().eval(),
                (torch.zeros(2, 3, WIDTH),),
                model,  # type: ignore[arg-type]
                input_names=["vectors"],
                dynamic_axes={"vectors": {0: "histories", 1: "length"}},
                dynamo=False,
            )
        return model.getvalue()


class _LastQuery(nn.Module):
    def __init__(self, tower: SessionTower) -> None:
        super().__init__()
        self.tower = tower

    def forward(self, vectors: Tensor) -> Tensor:
        return self.tower(vectors, last_only=True)[:, 0]


class SequenceDropout(nn.Dropout):
    """One mask for all positions of a sequence: on a CPU, drawing the mask is the slow part."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training:
            return input
        return input * super().forward(input.new_ones(input.shape[0], 1, input.shape[2]))
