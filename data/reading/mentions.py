"""What event rows say of their items, apart from a review's, an order's or a customer's text."""

import re
from collections.abc import Sequence
from functools import partial

import polars as pl

from r3rec.data.reading.cells import clean, has_words, numbers
from r3rec.data.reading.event_columns import ACTORS
from r3rec.data.reading.layout import ATTRIBUTE, Layout
from r3rec.data.reading.names import NOUNS, matching, plain
from r3rec.data.reading.table import Table, is_missing

MENTION_ROLES = ("title", "description", "categories", "author", "brand", "price")
_NAMED_ROLES = ("url", "image", "product")  # in an event, these need not be the item's
_REVIEW_PARTS = re.compile(
    r"review.*|text|summary|comments?|body|content|helpful.*|verified.*|headline"
)
_OF_ITEM = re.compile(
    r"(line)?item|prod|movie|book|arti[ck]|track|song|game|anime|video|recipe|商品"
)
_SELDOM_PERSONAL = re.compile(r"(sub)?categor|genre|brand|manufacturer|(unit)?price")
_EVIDENCE_ROWS = 200_000
USUAL_ORDERS = 3


def holds_reviews(table: Table) -> bool:
    return any(_REVIEW_PARTS.fullmatch(plain(name)) for name in table.columns)


def find_mention_columns(layout: Layout, elsewhere: Sequence[str]) -> None:
    """`elsewhere` are a catalogue's columns: if the user names one, they mean the catalogue's."""
    unused, test = layout.unused + layout["name"], partial(_is_about_item, layout)
    claimed = [n for n in layout.options.column_names if matching(elsewhere, [plain(n)])]
    doubtful = matching(layout.table.columns, map(plain, claimed))
    for role in MENTION_ROLES:
        is_named = layout.decided(role) is not None
        found = layout.offer(role, lambda name: name in unused and test(name))
        found = [name for name in found if name not in doubtful or test(name)]
        found = [name for name in found if is_named or name not in layout["title"]]
        layout[role] = found if role == "categories" else found[:1]
    for role in _NAMED_ROLES:
        layout[role] = [name for name in layout.decided(role) or () if name not in doubtful][:1]
    if not layout["title"] and layout.decided("title") != []:
        nouns = [n for n in matching(layout.undecided, NOUNS) if n in unused]
        nouns = [name for name in nouns if layout.table.mostly(name, has_words)]
        layout["title"] = layout["name"] or layout["description"] or nouns[:1]
    layout["description"] = [name for name in layout["description"] if name not in layout["title"]]
    given = layout.options.attributes
    layout.add_attributes([name for name in given if not matching(elsewhere, [plain(name)])])


def mentioned(rows: pl.DataFrame, described: pl.Series, logs: list[Layout]) -> pl.DataFrame:
    """A row for each item, in order of appearance. A catalogue has the text of the `described`."""
    items = pl.DataFrame(rows["item_id"].unique(maintain_order=True))
    # An id with a space between words is a name, and so is any word in a column such as `product`.
    is_noun = any(matching(log["item_id"], NOUNS) for log in logs)
    name = r"\p{L}{2}.* .*\p{L}{2}" + r"|^\p{L}[\p{Ll}\p{Lo}\p{M}'-]{2,}$" * is_noun
    if "title" not in rows and items["item_id"].str.contains(name).any():
        rows = rows.with_columns(
            title=pl.when(pl.col("item_id").str.contains(name)).then("item_id")
        )
    if "price" in rows:
        items = _with(items, _prices(rows))
    for role in rows.columns:
        if role.startswith(ATTRIBUTE) or role in ("brand", *_NAMED_ROLES):
            items = _with(items, _usual_value(rows, role).drop("by"))
    texts = [role for role in MENTION_ROLES[:4] if role in rows]
    if not texts:
        return items
    rows = rows.select("item_id", "user_id", "is_sale", *texts)
    rows = rows.filter(~pl.col("item_id").is_in(described.implode())) if len(described) else rows
    owner, by = pl.col("named_by"), pl.col("by")
    is_goods = any(log["order_id"] or log["quantity"] or log["price"] for log in logs)
    items = items.with_columns(named_by=pl.lit(None, pl.String), is_goods=is_goods)
    for role in texts:
        items = _with(items, _usual_value(rows, role))
        if role in ("title", "description"):  # all that one user alone gave must go with that user
            is_anothers = (by != owner).fill_null(False)
            text = pl.when(~is_anothers).then(pl.lit(clean(items[role]))).alias(role)
            items = items.with_columns(text, owner.fill_null(by))
        items = items.drop("by")
    return items


def usual_prices(mentions: pl.DataFrame) -> frozenset[str]:
    """One order's price may be a discount or a surcharge, and says little of the item's."""
    if "orders_at_price" not in mentions:
        return frozenset()
    return frozenset(mentions.filter(pl.col("orders_at_price") >= USUAL_ORDERS)["item_id"])


def _prices(rows: pl.DataFrame) -> pl.DataFrame:
    """Each item's median price, and in how many orders that was paid."""
    order, price = pl.coalesce("order_id", "user_id"), pl.col("price")
    paid = rows.select("item_id", numbers(rows["price"]), order=order).filter(price > 0)
    usual = paid.filter(price == price.quantile(0.5, "lower").over("item_id"))
    return usual.group_by("item_id").agg(price.first(), orders_at_price=pl.n_unique("order"))


def _with(items: pl.DataFrame, more: pl.DataFrame) -> pl.DataFrame:
    return items.join(more, "item_id", "left", maintain_order="left")


def _usual_value(rows: pl.DataFrame, role: str) -> pl.DataFrame:
    """Each item's most frequent value, and `by`: the user, if only one user's rows have it."""
    user = pl.col("user_id")
    votes = rows.lazy().drop_nulls(role).group_by("item_id", role, maintain_order=True)
    counted = votes.agg(pl.col("is_sale").sum(), pl.len(), user.min(), last=user.max())
    by = pl.when(user.str.to_lowercase() == pl.col("last").str.to_lowercase()).then(user)
    # A write-off's text is a remark, such as "damaged", so sales count first.
    ranks = pl.col("is_sale") > 0, by.is_null(), "is_sale", "len"
    ranked = counted.filter(~is_missing(role)).sort(*ranks, descending=True, maintain_order=True)
    return ranked.unique("item_id", keep="first").select("item_id", role, by=by).collect()


def _is_about_item(layout: Layout, column: str) -> bool:
    """An item's text is the same for all of its users, and differs between one user's items."""
    table, name = layout.table, plain(column)
    items = layout.first_filled(layout["item_id"] + layout["name"])
    if _OF_ITEM.match(name) or (name.startswith("business") and "business" in plain(items[0])):
        return True
    actors = [table.text(n).head(_EVIDENCE_ROWS) for role in ACTORS for n in layout[role]]
    item, text = (table.text(n).head(_EVIDENCE_ROWS) for n in (items[0], column))
    cells = pl.select(item=item, text=text, user=pl.coalesce(*actors, pl.lit("")))
    cells = cells.drop_nulls().unique(maintain_order=True)
    votes = cells.filter(pl.col("user").n_unique().over("item") > 1).group_by("item", "text").len()
    best = votes.sort("len", "text").group_by("item").agg(pl.col("text", "len").last())
    agreed, asked = int(best["len"].sum()) - len(best), int(votes["len"].sum()) - len(best)
    if _SELDOM_PERSONAL.match(name):
        return "price" in name or agreed >= 0.5 * asked
    is_private = holds_reviews(table) or ("title" not in name and "desc" not in name)
    if len(best) < (5 if is_private else 2) or agreed < (0.9 if is_private else 0.8) * asked:
        return False
    if "author" in name or "department" in name or "vendor" in name:
        return best["text"].n_unique() > 1
    is_varied = cells.n_unique(["user", "text"]) > 0.8 * cells.n_unique(["user", "item"])
    return is_varied and best["text"].n_unique() > len(best) / 2
