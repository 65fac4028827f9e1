"""What can truly be said for and against a candidate, in a shopper's words."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from r3rec.nodes.block import Block
from r3rec.signals.numeric.arrays import NONE
from r3rec.stores.items.catalogue import ItemWords

ALIKE = 0.4
"""The cosine below which two items have little in common."""
SIMILAR = 0.6
"""From here their texts are similar in any catalogue, and lower in one where that is rare."""
NEARBY = 0.55
"""For the transformer's vectors. Below it, the transformer likes an item for being popular."""
TITLE_LENGTH = 70
QUOTED_KINDS = ("together", "nearby", "text", "disliked")
QUOTED_SIGNALS = (
    "sequence",
    "nearby_best",
    "text_best",
    "together_last",
    "disliked_text",
    "repeats",
)
"""In the order of Candidate's fields."""


class UserFacts:
    """The user whom the clauses address. Few sentences need all of this, so it is found late."""

    def __init__(self, block: Block, request: int) -> None:
        self.block, self.catalogue, self._request = block, block.catalogue, request
        self.similar = min(max(block.catalogue.rare_similarity, ALIKE), SIMILAR)

    @cached_property
    def latest(self) -> int:
        chosen = self.block.events.chosen.rows.row(self._request)
        return int(chosen[-1]) if len(chosen) else NONE

    @cached_property
    def intents(self) -> list[str]:
        phrases = self.catalogue.phrases(self.block.intents.rows[self._request])
        return self.worth_naming(map(self.catalogue.spelled, phrases))

    @cached_property
    def liked(self) -> set[str]:
        return self._keywords("liked")

    @cached_property
    def disliked(self) -> set[str]:
        return self._keywords("disliked")

    @cached_property
    def neighbour_count(self) -> int:
        similarities = self.block.neighbours.similarities[self._request]
        return int((similarities == similarities).sum())

    def worth_naming(self, categories: Iterable[str]) -> list[str]:
        """An inferred category is only a guess, and one that holds most items says nothing."""
        catalogue = self.catalogue
        return [c for c in categories if not catalogue.is_inferred(c) and catalogue.is_telling(c)]

    def _keywords(self, side: str) -> set[str]:
        rows = (getattr(sides, side).rows[self._request] for sides in self.block.polarity)
        return {phrase for own in rows for phrase in self.catalogue.phrases(own)}


@dataclass(slots=True)
class Candidate:
    """Each clause method returns an empty string where it has nothing true to say.

    The history's items that `together` and `nearby` name were chosen with it by two people or more.
    """

    user: UserFacts
    row: int
    people: int
    fans: int
    together: int
    nearby: int
    alike: int
    disliked: int
    lift: float
    nearness: float
    similarity: float
    together_with_last: float
    similarity_to_disliked: float
    repeats: float
    named: int = NONE
    words: ItemWords = field(init=False)

    def __post_init__(self) -> None:
        self.words = self.user.catalogue.words(self.row)

    def name(self, row: int) -> str:
        if row == self.named:
            return "that one"
        self.named, title = row, self.user.catalogue.words(row).title
        if row != self.row and title == self.words.title:
            return "your earlier item of the same name"
        return (
            f"“{title if len(title) <= TITLE_LENGTH else title[: TITLE_LENGTH - 1].rstrip() + '…'}”"
        )

    def shared_intents(self) -> list[str]:
        if not self.user.intents:
            return []
        own = {category.lower() for category in self.words.categories}
        return [intent for intent in self.user.intents if intent.lower() in own]

    def shared_keywords(self, words: Iterable[str]) -> list[str]:
        is_telling = self.user.catalogue.is_telling
        return [
            phrase for phrase in self.words.keyphrases if phrase in words and is_telling(phrase)
        ]

    def chosen_together(self) -> str:
        if self.together == NONE:
            return ""
        return f"people who chose {self.name(self.together)} also chose this"

    def follows_on(self) -> str:
        if self.nearby in (NONE, self.named) or self.lift <= 0 or self.nearness <= NEARBY:
            return ""
        return f"it is a likely next pick after {self.name(self.nearby)}"

    def resembles(self) -> str:
        if self.alike == NONE or self.similarity < ALIKE:
            return ""
        other = self.user.catalogue.words(self.alike)
        shared = self.user.worth_naming([c for c in self.words.categories if c in other.categories])
        if not shared and self.similarity < self.user.similar:
            return ""
        shared = shared[-3:] or [f"“{phrase}”" for phrase in self.shared_keywords(other.keyphrases)]
        if shared:
            return f"it has {_listed(shared[:3])} in common with {self.name(self.alike)}"
        return f"it is similar to {self.name(self.alike)}"

    def fits_interests(self) -> str:
        shared = self.shared_intents()
        return f"it matches your interest in {_listed(shared)}" if shared else ""

    def fits_keywords(self) -> str:
        shared = self.shared_keywords(self.user.liked)[:2]
        return f"you have shown a taste for {_listed([f'“{w}”' for w in shared])}" if shared else ""

    def liked_by_neighbours(self) -> str:
        if self.fans < 2:
            return ""
        count = self.user.neighbour_count
        return f"{self.fans} of the {count} people with tastes most like yours chose it"

    def is_popular(self) -> str:
        if self.people <= max(2, self.user.block.snapshot.popularity.usual_audience[1]):
            return ""
        return f"it is a popular choice ({self.people:,} people)"

    def is_a_favourite(self) -> str:
        return "you have chosen it before" if self.repeats else ""

    def is_a_repeat(self) -> str:
        return "it is already in your history" if self.repeats else ""

    def is_disliked(self) -> str:
        if self.disliked == self.row:
            return "you did not like it before"
        if self.disliked != NONE and self.similarity_to_disliked >= self.user.similar:
            return f"it resembles {self.name(self.disliked)}, which you did not like"
        shared = self.shared_keywords(self.user.disliked)[:1]
        return f"you have not liked “{shared[0]}” so far" if shared else ""

    def is_chosen_apart(self) -> str:
        if self.user.latest in (NONE, self.row) or self.together_with_last > 0.15:
            return ""
        return f"it is rarely chosen together with {self.name(self.user.latest)}"

    def does_not_follow(self) -> str:
        if self.user.latest in (NONE, self.row, self.named) or self.lift >= 0:
            return ""
        return f"it is an unlikely next pick after {self.name(self.user.latest)}"

    def is_unlike(self) -> str:
        is_far = self.alike != NONE and self.similarity < ALIKE and self.words.keyphrases
        return "it has little in common with what you have chosen" if is_far else ""

    def misses_interests(self) -> str:
        intents = self.user.intents
        if not intents or self.shared_intents():
            return ""
        return f"it lies outside your interest in {_listed(intents)}"

    def is_obscure(self) -> str:
        is_rare = self.people <= min(self.user.block.snapshot.popularity.usual_audience[0], 20)
        return "few people have chosen it" if is_rare else ""


Clauses = dict[str, Callable[[Candidate], str]]
FOR: Clauses = {
    "chosen_together": Candidate.chosen_together,
    "sequence": Candidate.follows_on,
    "similar_items": Candidate.resembles,
    "interests": Candidate.fits_interests,
    "keywords": Candidate.fits_keywords,
    "similar_users": Candidate.liked_by_neighbours,
    "popularity": Candidate.is_popular,
    "repeat": Candidate.is_a_favourite,
}
AGAINST: Clauses = {
    "chosen_together": Candidate.is_chosen_apart,
    "sequence": Candidate.does_not_follow,
    "similar_items": Candidate.is_unlike,
    "interests": Candidate.misses_interests,
    "dislikes": Candidate.is_disliked,
    "popularity": Candidate.is_obscure,
    "repeat": Candidate.is_a_repeat,
}


def _listed(words: list[str]) -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"
