"""AdamW for a network whose tables have a row for each item and word, and may be huge."""

import copy
import math

import torch
from torch import nn

LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.1
WARM_UP_STEPS = 20
AVERAGING_INTERVAL = 4
ROWS_PER_STEP = 50_000
MOVES_PER_EPOCH = 24


class Optimiser:
    """Large tables gather their gradients over several steps, so a step's cost stays the same.

    A batch reads few of their rows, so each row still moves about once for each time it is read.
    """

    def __init__(self, network: nn.Module) -> None:
        self._network = network
        # A moving average of the weights does what a decaying rate would, at any stopping point.
        self.average = copy.deepcopy(network).eval()
        tables = [part.weight for part in network.modules() if isinstance(part, nn.Embedding)]
        others = [p for p in network.parameters() if not any(p is table for table in tables)]
        for table in tables:  # the sparse gradients add up in here
            table.grad = torch.zeros_like(table)
        self._tables, self._others = (
            torch.optim.AdamW(own, LEARNING_RATE, (0.9, 0.98), 1e-8, WEIGHT_DECAY, fused=True)
            for own in (tables, others)
        )
        self._table_rows = sum(map(len, tables))
        self._steps = 0

    def step(self, epoch_steps: int) -> None:
        """After a backward pass. The average spans about an epoch."""
        self._steps += 1
        # A short log must still move the tables many times an epoch, however large they are.
        interval = math.ceil(min(self._table_rows / ROWS_PER_STEP, epoch_steps / MOVES_PER_EPOCH))
        self._move(self._others)
        if self._steps % interval == 0:
            self._move(self._tables)
        if self._steps % (span := AVERAGING_INTERVAL * interval) == 0:
            self._update_average(rate=min(1.0, span / min(epoch_steps, self._steps / 3)))

    def _move(self, optimiser: torch.optim.AdamW) -> None:
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(1, self._steps / WARM_UP_STEPS)
        optimiser.step()
        optimiser.zero_grad(set_to_none=optimiser is not self._tables)

    @torch.no_grad()
    def _update_average(self, rate: float) -> None:
        for mean, now in zip(self.average.parameters(), self._network.parameters(), strict=True):
            mean.lerp_(now, rate)
