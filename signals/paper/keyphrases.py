"""Item semantic extraction (§2.2): a pool of phrases, and the few that cover it best."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby, pairwise

import numpy as np

from r3rec.signals.numeric.arrays import Floats
from r3rec.signals.paper.terms import MARKS, UNSPACED, WORD, TermCounts, hashed, spaced

COVERAGE_WEIGHT = 0.5
"""λ of Eq. 5."""
NEAR_DUPLICATE = 0.85
WORTHWHILE_COVERAGE = 0.4
MIN_COHESION = 0.3
LONGEST_PHRASE = 3

# A hyphen inside a word joins; any other punctuation ends a phrase.
BREAK = re.compile(rf"[^\w{MARKS}\s'’.&-]|\.(?!\w)|(?<![\w{MARKS}])[-&]|[-&](?!\w)")
INNER_SPACE = re.compile(f"(?<={UNSPACED}) (?={UNSPACED})")
TWO_LETTERS = re.compile(rf"[^\W\d_](?:[^\W\d_]|[{MARKS}])|[^\W\d_]\d|\d[a-z]")
TOKEN = re.compile(rf"{WORD.pattern}(?:-{WORD.pattern})*")
STOP_WORDS = frozenset(
    """a about above after again against a.k.a aka all also am an and any are aren't as at be
    because
    been before being below between both but by can can't could did do does doesn't don't down
    during each etc even ever every few for from get gets got had has have he her here hers him his
    how i i'm if ii iii in include includes including into is isn't it it's its iv just let's like
    make makes may me more most much must my no nor not now of off on once one only onto or other
    our out over own per same she should so some such than that that's the their them then there
    these they this those three through to too two under until up upon us use used very via vol vs
    was we were what what's when where which while who who's whom why will with within without
    won't would you you'll you're you've your
    das de dei del della dem den der des di du ein eine el en et il la las le les los un una und une
    без в для и из к на не от по с со 与 之 了 及 和 在 或 是 的 が で と な に の は へ も や を
    และ ของ ที่ สำหรับ और का की के को पर में लिए से है على في مع من
    """.split()  # noqa: SIM905
)
# In English these are names or other words, so they are stop words only where they abound.
FOREIGN_STOP_WORDS = frozenset(
    """à al als att au auf aus aux av avec bei com con da dans dla een em est för für het im ist
    med met mit o och oder ohne op ou par para por pour sans sin su sur um uma van vom von voor w y
    z ze zu zum zur
    """.split()  # noqa: SIM905
)
ABUNDANT_SHARE = 0.03


def cohesion(words: Sequence[str], counts: TermCounts) -> Floats:
    """Normalised PMI of each adjacent pair: 1 if the words only occur together, 0 if by chance."""
    parts = [WORD.findall(word) for word in words]
    sides = [(left[-1], right[0]) for left, right in pairwise(parts)]
    terms = [term for left, right in sides for term in (left, right, f"{left} {right}")]
    first, second, both = (counts.count(hashed(terms)).reshape(-1, 3) / (counts.documents + 2)).T
    return np.log(both / (first * second)) / -np.log(both)


def pmi_chunks(text: str, counts: TermCounts) -> list[str]:
    """C_i: runs of content words, cut wherever two neighbours do not belong together."""
    chunks: list[str] = []
    for clause in BREAK.split(spaced(text.lower()).replace("’", "'")):
        for is_stop, run in groupby(TOKEN.findall(clause), partial(_is_stop_word, counts=counts)):
            if not is_stop:
                words = list(run)
                chunks += map(_phrase, _cut(words, cohesion(words, counts)))
    return list(dict.fromkeys(filter(_says_something, chunks)))


def short_name(title: str) -> list[str]:
    """The start of a title, if it is short enough to be one phrase despite its stop words."""
    words = TOKEN.findall(BREAK.split(spaced(title.lower()).replace("’", "'"), maxsplit=1)[0])
    content = [place for place, word in enumerate(words) if word not in STOP_WORDS]
    if not content or len(content) > LONGEST_PHRASE or len(words) > LONGEST_PHRASE + 2:
        return []
    name = _phrase(words[content[0] : content[-1] + 1])
    return [name] if _says_something(name) else []


def _is_stop_word(word: str, counts: TermCounts) -> bool:
    if word in FOREIGN_STOP_WORDS:
        return bool(counts.count(hashed([word]))[0] > ABUNDANT_SHARE * counts.documents)
    return word in STOP_WORDS


def _phrase(words: Sequence[str]) -> str:
    return INNER_SPACE.sub("", " ".join(words))


def _cut(words: list[str], links: Floats) -> Iterator[list[str]]:
    if len(words) == 1 or (len(words) <= LONGEST_PHRASE and links.min() >= MIN_COHESION):
        yield words
    else:
        weakest = int(links.argmin())
        yield from _cut(words[: weakest + 1], links[:weakest])
        yield from _cut(words[weakest + 1 :], links[weakest + 1 :])


def _says_something(phrase: str) -> bool:
    """Not a year, a quantity such as "16 ounce", or a stray letter."""
    is_quantity = re.match(r"[\d.,x-]*\d(?![a-z]\b)", phrase)
    return not is_quantity and TWO_LETTERS.search(phrase) is not None


def relevance(tf_idf: Floats, item_cosines: Floats) -> Floats:
    """ψ: half TF-IDF against the pool's best, half similarity to the whole item."""
    return (tf_idf / tf_idf.max(initial=1e-12) + item_cosines) / 2


def facility_location(psi: Floats, cosines: Floats, least: int, most: int) -> list[int]:
    """Eq. 5, greedily. Past `least` phrases, one more must cover something new."""
    covered = np.zeros(len(psi))
    available = np.ones(len(psi), bool)
    chosen: list[int] = []
    while len(chosen) < most and available.any():
        coverage = np.maximum(cosines - covered, 0).sum(axis=1)
        best = int(np.where(available, psi + COVERAGE_WEIGHT * coverage, -np.inf).argmax())
        if len(chosen) >= least and coverage[best] < WORTHWHILE_COVERAGE:
            break
        chosen.append(best)
        covered = np.maximum(covered, cosines[best])
        # ψ is additive, so the objective alone would take two spellings of one strong phrase.
        available &= cosines[best] < NEAR_DUPLICATE
        available[best] = False
    return chosen
