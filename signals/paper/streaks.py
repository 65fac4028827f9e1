"""Polarity's plainest case: several dislikes of one sort of item, with no liking for it since.

Eq. 4 weighs them against all earlier likes, so a long history would drown them.
"""

import numpy as np

from r3rec.signals.numeric.arrays import NONE, Floats, Ints, Ragged, kernel
from r3rec.signals.paper.timeline import Aged

MOST_WORDS = 256


@kernel
def dislike_streaks(
    events: Aged,
    event_words: Ints,
    slates: Ragged,
    slate_words: Ints,
    ignored: Ints,
    narrowness: Floats,
) -> tuple[Floats, Ints]:
    """For each candidate, the longest streak among its words, and that word. Dislikes are decayed.

    The words are phrase rows, with a row for each event and each candidate. A streak that
    lies within one narrower category counts half: four bad grinders say less of all of Kitchen.
    """
    longest = np.zeros(len(slates.values), np.float32)
    causes = np.full(len(slates.values), NONE, np.int64)
    words, lengths = np.empty(MOST_WORDS, np.int64), np.empty(MOST_WORDS, np.float32)
    for user in range(len(events.starts) - 1):
        size = 0
        for event in range(events.starts[user], events.starts[user + 1]):
            signed = events.signed[event]
            for slot in range(event_words.shape[1] if signed < 0 or (signed and size) else 0):
                word, place = event_words[event, slot], 0
                if word == NONE or _is_among(word, event_words[event, :slot]):
                    continue
                while place < size and words[place] != word:
                    place += 1
                if signed > 0 and place < size:
                    size -= 1
                    words[place], lengths[place] = words[size], lengths[size]
                elif place < size:
                    lengths[place] += np.sqrt(-signed)
                elif signed < 0 and not _is_among(word, ignored):
                    place = size if size < MOST_WORDS else int(np.argmin(lengths))
                    words[place], lengths[place] = word, np.sqrt(-signed)
                    size = max(size, place + 1)
        for place in range(size):
            length, own = lengths[place], narrowness[min(words[place], len(narrowness) - 1)]
            for other in range(size if length > 1 else 0):
                is_narrower = narrowness[min(words[other], len(narrowness) - 1)] > own
                if lengths[other] == lengths[place] and is_narrower:
                    length = lengths[place] / 2
            if length > 1:
                for candidate in range(slates.starts[user], slates.starts[user + 1]):
                    is_longer = length > longest[candidate]
                    if is_longer and _is_among(words[place], slate_words[candidate]):
                        longest[candidate], causes[candidate] = length, words[place]
    return longest, causes


@kernel
def _is_among(word: int, words: Ints) -> bool:
    for other in words:  # noqa: SIM110
        if other == word:
            return True
    return False
