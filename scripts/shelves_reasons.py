"""Whether reasons are faithful and true, and a sample of them to read."""

import sys
from collections import Counter, defaultdict

import numpy as np
from shelves_users import SEED, some_users, top_ids

READ_SEED = SEED + 9
"""Other users than those whose reasons were read while the rules were written."""


def histories(rec, count, length):
    """Users' last choices, as a visitor's history."""
    snapshot = rec.index.snapshot()
    rows = np.array([snapshot.log.row(user) for user in some_users(rec, 10 * count)])
    chosen = snapshot.log.timelines(rows, snapshot.catalogue.offers.removed).chosen.rows
    lists = (list(dict.fromkeys(chosen.row(n).tolist()))[-length:] for n in range(len(rows)))
    return [[snapshot.catalogue.ids[row] for row in own] for own in lists if len(own) >= 5][:count]


def faithful(rec, data):
    """How often a pick leaves the top 10 when one item is taken out of the history."""
    for length in (10, 30):
        left, picks = defaultdict(list), 0
        for history in histories(rec, 150, length):
            shorter = [
                {"history": [i for i in history if i != out], "exclude_ids": [out]}
                for out in history
            ]
            without = dict(zip(history, top_ids(rec, shorter), strict=True))
            for pick in rec.recommend(history=history, detail="brief")["recommendations"]:
                picks += 1
                if named := [own["item_id"] for own in pick["because"] if "item_id" in own]:
                    leaves = {out: pick["item_id"] not in without[out] for out in history}
                    left["named"].append(leaves[named[0]])
                    left["last"].append(leaves[history[-1]])
                    left["random"].append(np.mean(list(leaves.values())))
                    left["best"].append(any(leaves.values()))
        rates = {name: np.mean(own) for name, own in left.items()}
        print(
            f"Up to {length} items: {len(left['named'])} of {picks} picks name one;",
            ", ".join(f"{name} {rate:.3f}" for name, rate in rates.items()),
            f"; {rates['named'] / rates['best']:.0%} of the best",
        )


def reasons(rec, data):
    """300 to read: one place of each user's top 10, in turn. Their facts are checked first."""
    users, facts = some_users(rec, 300, READ_SEED), _Facts(rec)
    for number, answer in enumerate(rec.recommend_many({"user_id": user} for user in users)):
        item = answer["recommendations"][number % 10]
        if not all(facts.bear_out(own, item["item_id"], users[number]) for own in item["because"]):
            print(f"Not borne out by the log: {number + 1}, {item['because']}", file=sys.stderr)
        print(f"{number + 1}. {item['title']} | {item['rationale']}")


class _Facts:
    """Counted afresh from the log, and not read from the tables that reasons use."""

    def __init__(self, rec):
        snapshot = rec.index.snapshot()
        self.log, self.catalogue, self.audiences = (
            snapshot.log,
            snapshot.catalogue,
            defaultdict(set),
        )
        everyone = np.arange(snapshot.log.user_count)
        self.chosen = snapshot.log.timelines(everyone, self.catalogue.offers.removed).chosen.rows
        for user, item in zip(
            self.chosen.owners.tolist(), self.chosen.values.tolist(), strict=True
        ):
            self.audiences[item].add(user)

    def bear_out(self, reason, item_id, user_id):
        catalogue, kind, people = self.catalogue, reason["kind"], reason.get("people")
        pick, own = catalogue.row(item_id), set(self.chosen.row(self.log.row(user_id)).tolist())
        other, fans = catalogue.row(reason.get("item_id", item_id)), self.audiences[pick]
        claims = [other in own] if "item_id" in reason else []
        if "category" in reason:
            filed = {r for r in own | {pick} if reason["category"] in catalogue.words(r).categories}
            claims.append({pick, other} <= filed and len(filed & own) >= reason.get("choices", 1))
        if kind in ("bought_together", "next_after"):
            claims.append(len(fans & self.audiences[other]) >= (people or 5))
        elif kind == "bought_with_similar":
            shared = Counter(r for fan in fans for r in set(self.chosen.row(fan).tolist()) - {pick})
            texts = catalogue.take(np.array([r for r in shared if shared[r] >= people]), "text")
            closest = (texts @ catalogue.take(np.array([other]), "text")[0]).max()
            claims.append(closest > catalogue.lookups.text.high - 1e-4)
        elif people:
            claims.append(len(fans) >= people)
        return all(claims)
