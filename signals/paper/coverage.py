"""Coverage features (§2.4)."""

import numpy as np

from r3rec.signals.numeric.arrays import NONE, Floats, Ints, Ragged, kernel
from r3rec.signals.numeric.quantised import Quantised, code_dot
from r3rec.signals.paper.words import Embed


def coverage(keywords: Ints, starts: Ints, keyphrases: Ints, embed: Embed) -> Floats:
    """Eq. 7 for each candidate: the best cosine of any keyword with any of its keyphrases.

    `keywords` has a row for each user, and `keyphrases` one for each of their candidates, which
    begin at `starts`. With no keyword or no keyphrase it is zero.
    """
    ordered = np.sort(keywords, axis=1)
    is_new = ordered != NONE
    is_new[:, 1:] &= ordered[:, 1:] != ordered[:, :-1]
    distinct = Ragged.grouped(np.nonzero(is_new)[0], ordered[is_new], len(keywords))
    if not len(distinct.values):
        return np.zeros(len(keyphrases), np.float32)
    asked, places = embed(distinct.values)
    cosines = _best_cosines(asked, Ragged(distinct.starts, places), starts, *embed(keyphrases))
    return np.minimum(cosines, 1)  # quantised vectors are not quite of length one


@kernel
def _best_cosines(
    asked: Quantised, keywords: Ragged, starts: Ints, held: Quantised, keyphrases: Ints
) -> Floats:
    best = np.zeros(len(keyphrases), np.float32)
    (asked_codes, asked_scales), (codes, scales), words = asked, held, keywords.values
    for user in range(len(starts) - 1):
        for candidate in range(starts[user], starts[user + 1]):
            highest = np.float32(-2)
            for slot in range(keyphrases.shape[1]):
                phrase = keyphrases[candidate, slot]
                if phrase != NONE:
                    for place in range(keywords.starts[user], keywords.starts[user + 1]):
                        product = code_dot(codes, phrase, asked_codes, words[place])
                        cosine = product * (scales[phrase] * asked_scales[words[place]])
                        highest = max(highest, cosine)
            best[candidate] = highest if highest > -2 else 0
    return best
