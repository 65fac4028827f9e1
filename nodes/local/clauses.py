"""What can truly be said for and against a candidate, in a shopper's words."""

import math
from collections.abc import Callable, Iterable, Sequence

from r3rec.data.case import Weights
from r3rec.nodes.state import CandidateEvidence, State, keywords
from r3rec.stores.items.catalogue import Catalogue

ALIKE = 0.4
"""The cosine below which two items have little in common."""
SIMILAR = 0.6
"""From here their texts are similar in any catalogue, and lower in one where that is rare."""
NEARBY = 0.55
"""For the network's vectors. Below it, the network likes an item for being popular."""
TITLE_LENGTH = 70


class UserFacts:
    """The user whom the clauses address."""

    def __init__(self, state: State, catalogue: Catalogue, guessed: Sequence[str]) -> None:
        self.catalogue = catalogue
        self._guessed = guessed
        self.latest = next((e for e in reversed(state["events"]) if e["polarity"] >= 0), None)
        self.intents = self.worth_naming(state["intents"])
        self.keywords = keywords(state)
        self.neighbours = state["neighbours"]
        self.similar = min(max(catalogue.rare_similarity, ALIKE), SIMILAR)

    def worth_naming(self, categories: Iterable[str]) -> list[str]:
        """A cluster's label is only a guess, and a category that holds most items says nothing."""
        return [c for c in categories if c not in self._guessed and self.catalogue.is_telling(c)]


class Candidate:
    """Each clause method returns an empty string where it has nothing true to say."""

    def __init__(self, user: UserFacts, item_id: str, evidence: CandidateEvidence) -> None:
        self.user, self.catalogue, self.item_id = user, user.catalogue, item_id
        self.signals, self.closest = evidence["signals"], evidence["closest"]
        self.named: set[str] = set()

    def name(self, item_id: str) -> str:
        if item_id in self.named:
            return "that one"
        self.named = {item_id}
        title = self.catalogue.title(item_id)
        if item_id != self.item_id and title == self.catalogue.title(self.item_id):
            return "your earlier item of the same name"
        return (
            f"“{title if len(title) <= TITLE_LENGTH else title[: TITLE_LENGTH - 1].rstrip() + '…'}”"
        )

    def shared_intents(self) -> list[str]:
        own = {category.lower() for category in self.catalogue.categories(self.item_id)}
        return [intent for intent in self.user.intents if intent.lower() in own]

    def shared_keywords(self, words: Weights) -> list[str]:
        return [
            phrase
            for phrase in self.catalogue.keyphrases(self.item_id)
            if phrase in words and self.catalogue.is_telling(phrase)
        ]

    def people(self) -> int:
        return round(math.expm1(self.signals["popularity"]))

    def chosen_together(self) -> str:
        if self.closest.get("together"):
            return f"people who chose {self.name(self.closest['together'])} also chose this"
        if self.signals["audience_best"] > ALIKE:
            return f"it appeals to the same kind of people as {self.name(self.closest['audience'])}"
        return ""

    def follows_on(self) -> str:
        anchor = self.closest.get("nearby")
        if not anchor or anchor in self.named or anchor == self.item_id:
            return ""
        if self.signals["sequence"] > 0 and self.signals["nearby_best"] > NEARBY:
            return f"it is a likely next pick after {self.name(anchor)}"
        return ""

    def resembles(self) -> str:
        anchor = self.closest.get("text")
        if not anchor or anchor == self.item_id or self.signals["text_best"] < ALIKE:
            return ""
        categories, keyphrases = self.catalogue.categories, self.catalogue.keyphrases
        shared = self.user.worth_naming(
            c for c in categories(self.item_id) if c in categories(anchor)
        )[-3:]
        if not shared and self.signals["text_best"] < self.user.similar:
            return ""
        shared = shared or [
            f"“{p}”"
            for p in keyphrases(self.item_id)
            if p in keyphrases(anchor) and self.catalogue.is_telling(p)
        ]
        if shared:
            return f"it has {_listed(shared[:3])} in common with {self.name(anchor)}"
        return f"it is similar to {self.name(anchor)}"

    def fits_interests(self) -> str:
        shared = self.shared_intents()
        return f"it matches your interest in {_listed(shared)}" if shared else ""

    def fits_keywords(self) -> str:
        shared = self.shared_keywords(self.user.keywords["liked"])[:2]
        return f"you have shown a taste for {_listed([f'“{w}”' for w in shared])}" if shared else ""

    def liked_by_neighbours(self) -> str:
        neighbours = self.user.neighbours
        fans = sum(self.item_id in neighbour["liked"] for neighbour in neighbours)
        if fans < 2:
            return ""
        return f"{fans} of the {len(neighbours)} people with tastes most like yours chose it"

    def is_popular(self) -> str:
        people = self.people()
        # The count comes back from a rounded logarithm, which blurs a large one.
        count = f"{people:,}" if people < 1000 else f"about {round(people, -2):,}"
        return (
            f"it is a popular choice ({count} people)"
            if people > max(2, self.catalogue.usual_audience[1])
            else ""
        )

    def is_a_favourite(self) -> str:
        return "you have chosen it before" if self.signals["repeats"] else ""

    def is_a_repeat(self) -> str:
        return "it is already in your history" if self.signals["repeats"] else ""

    def is_disliked(self) -> str:
        anchor = self.closest.get("disliked")
        if anchor == self.item_id:
            return "you did not like it before"
        if anchor and self.signals["disliked_text"] >= self.user.similar:
            return f"it resembles {self.name(anchor)}, which you did not like"
        shared = self.shared_keywords(self.user.keywords["disliked"])[:1]
        return f"you have not liked “{shared[0]}” so far" if shared else ""

    def is_chosen_apart(self) -> str:
        if not self.user.latest or self.signals["together_last"] > 0.15:
            return ""
        return f"it is rarely chosen together with {self.name(self.user.latest['item_id'])}"

    def does_not_follow(self) -> str:
        latest = self.user.latest
        if not latest or latest["item_id"] in self.named or self.signals["sequence"] >= 0:
            return ""
        return f"it is an unlikely next pick after {self.name(latest['item_id'])}"

    def is_unlike(self) -> str:
        is_far = self.user.latest and self.signals["text_best"] < ALIKE
        return "it has little in common with what you have chosen" if is_far else ""

    def misses_interests(self) -> str:
        intents = self.user.intents
        if not intents or self.shared_intents():
            return ""
        return f"it lies outside your interest in {_listed(intents)}"

    def is_obscure(self) -> str:
        is_rare = self.people() <= min(self.catalogue.usual_audience[0], 20)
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
