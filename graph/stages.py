"""The stages in order. The graph, the batch runner and the judge's training all read this table."""

from r3rec.nodes.candidates import candidates
from r3rec.nodes.context import StageFunction
from r3rec.nodes.evidence import evidence
from r3rec.nodes.intent import intent
from r3rec.nodes.item_semantics import item_semantics
from r3rec.nodes.judge import judge
from r3rec.nodes.polarity import polarity
from r3rec.nodes.resolve import resolve
from r3rec.nodes.similar_users import similar_users

STEPS: tuple[dict[str, StageFunction], ...] = (
    {"resolve": resolve},
    {"item_semantics": item_semantics},
    {"intent": intent, "polarity": polarity},
    {"similar_users": similar_users},
    {"candidates": candidates},
    {"evidence": evidence},
    {"judge": judge},
)
"""The stages of one step do not read each other's keys."""

STAGES = {name: stage for step in STEPS for name, stage in step.items()}

WRITES = {
    "resolve": "events",
    "item_semantics": "keyphrases",
    "intent": "intents",
    "polarity": "polarity",
    "similar_users": "neighbours",
    "candidates": "slate",
    "evidence": "evidence",
}
"""The key of each stage that the later ones cannot do without."""
