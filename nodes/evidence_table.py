"""A slate's evidence as one matrix, which reads like the state's plain dicts."""

from collections.abc import Iterator, Mapping
from operator import itemgetter

import numpy as np

from r3rec.nodes.state import CandidateEvidence, State
from r3rec.signals.numeric.arrays import Floats
from r3rec.signals.ranking.signal_table import SIGNALS
from r3rec.stores.items.item_table import positions

Closest = dict[str, list[str]]
"""For each kind of likeness and each candidate, the closest item of the history."""

_in_order = itemgetter(*SIGNALS)


class EvidenceTable(Mapping[str, CandidateEvidence]):
    """A batch explains few of the candidates that it scores, and makes dicts for those alone."""

    def __init__(self, slate: list[str], signals: Floats, closest: Closest) -> None:
        self.signals = signals
        self._places = positions(slate)
        self._closest = closest

    def __getitem__(self, item_id: str) -> CandidateEvidence:
        place = self._places[item_id]
        signals = dict(zip(SIGNALS, self.signals[place].tolist(), strict=True))
        closest = {kind: anchors[place] for kind, anchors in self._closest.items()}
        return {"signals": signals, "closest": closest}

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


def signal_matrix(state: State) -> Floats:
    """Candidates × SIGNALS, in the order of the evidence."""
    evidence = state["evidence"]
    if isinstance(evidence, EvidenceTable):
        return evidence.signals
    rows = [_in_order(candidate["signals"]) for candidate in evidence.values()]
    return np.array(rows, float).reshape(-1, len(SIGNALS))
