"""Items that a shopper would not want quoted under something unrelated, as in a mailing."""

import numpy as np

from r3rec.signals.numeric.arrays import Ints, Mask, kernel
from r3rec.signals.numeric.sparse import bisect
from r3rec.signals.paper.terms import PADDING, hashed, words_and_pairs

PRIVATE_TERMS = """
    acne, antifungal, athlete's foot, cold sore, dandruff, eczema, fungal, fungus, herpes, lice,
    psoriasis, rosacea, scar, scars, wart, warts, stretch mark, stretch marks,
    bad breath, constipation, denture, dentures, diarrhea, diarrhoea, haemorrhoid, haemorrhoids,
    hemorrhoid, hemorrhoids, hemorrhoidal, incontinence, laxative,
    antidepressant, diabetes, diabetic, hiv, nicotine,
    alopecia, balding, hair loss, minoxidil, regrowth, thinning hair, facial hair,
    bleaching cream, hydroquinone, lightener, skin bleaching, skin lightening, skin whitening,
    breast enhancement, butt enhancement, male enhancement, hormone, progesterone, testosterone,
    appetite suppressant, cellulite, fat burner, slimming, weight loss,
    fertility, menopause, menstrual, ovulation, pregnancy, prenatal, tampon, tampons, vaginal,
    condom, condoms, contraceptive, dildo, erectile, erotic, libido, personal lubricant, sex toy,
    vibrator
"""
"""Words, or pairs of words, of an item's text."""
_TERMS = frozenset(map(str.strip, PRIVATE_TERMS.split(",")))
_HASHES = np.unique(hashed(_TERMS))


def private_terms(text: str) -> frozenset[str]:
    return _TERMS.intersection(words_and_pairs(text))


def are_private(bags: Ints, rows: Ints) -> Mask:
    return _hold_any(bags, rows, _HASHES)


@kernel
def _hold_any(bags: Ints, rows: Ints, terms: Ints) -> Mask:
    found = np.zeros(len(rows), np.bool_)
    for place, row in enumerate(rows):
        for term in bags[row]:
            if term == PADDING:
                break
            found[place] |= bisect(terms, 0, len(terms), term) >= 0
    return found
