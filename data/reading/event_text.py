"""Items' text in event rows, told apart from the text of a review, an order or a customer."""

import polars as pl

from r3rec.data.reading.names import AMBIGUOUS_TEXT, REVIEW_PARTS, candidates, chosen, plain
from r3rec.data.reading.options import ReadOptions, Role
from r3rec.data.reading.table import Table, is_missing

_EVIDENCE_ROWS = 200_000


def holds_reviews(table: Table) -> bool:
    return any(REVIEW_PARTS.match(plain(name)) for name in table.columns)


def text_columns(
    table: Table, columns: dict[str, str], options: ReadOptions, alone: bool
) -> dict[str, str]:
    """The columns that hold the title, categories and description of each row's item."""
    taken = {name for role, name in columns.items() if role != "name"}

    def usable(role: Role) -> list[str]:
        # Beside a catalogue, the user's choice of a column was meant for the catalogue.
        if alone and (choice := chosen(table.columns, role, options)):
            return choice
        found = candidates(table.columns, role, options) if table.has_header else []
        return [
            name for name in found if name not in taken and _is_about_item(table, name, columns)
        ]

    titles = usable("title")
    descriptions = [name for name in usable("description") if name not in titles[:1]]
    texts = titles[:1] + descriptions
    found = dict(zip(("title", "description"), texts, strict=False))
    if categories := usable("categories"):
        found["categories"] = categories[0]
    return found


def item_texts(rows: pl.DataFrame) -> pl.DataFrame:
    """Each item's most frequent title, categories and description, in order of appearance."""
    texts = rows.select(pl.col("item_id").unique(maintain_order=True))
    for role in ("title", "categories", "description"):
        if not rows[role].count():
            texts = texts.with_columns(pl.lit(None, pl.String).alias(role))
            continue
        # A write-off's text is a remark, such as "damaged", so sales count first.
        sales = pl.col("event").ne_missing("return").sum().alias("sales")
        votes = rows.filter(~is_missing(role)).group_by("item_id", role, maintain_order=True)
        ranked = votes.agg(sales, pl.len()).sort(
            "sales", "len", descending=True, maintain_order=True
        )
        best = ranked.unique("item_id", keep="first").select("item_id", role)
        texts = texts.join(best, "item_id", "left", maintain_order="left")
    if not texts["title"].count() and not texts["description"].count():
        return texts.with_columns(named_by=pl.lit(None, pl.String))
    user = pl.col("user_id")
    named = rows.filter(pl.col("title").is_not_null() | pl.col("description").is_not_null())
    sole = named.group_by("item_id").agg(named_by=pl.when(user.n_unique() == 1).then(user.first()))
    return texts.join(sole, "item_id", "left", maintain_order="left")


def _is_about_item(table: Table, column: str, columns: dict[str, str]) -> bool:
    """An item's text is the same for all of its users, and differs between items."""
    name = plain(column)
    if name not in AMBIGUOUS_TEXT:
        return True
    item = table.text(columns.get("item_id") or columns["name"])
    user = table.text(
        columns.get("user_id") or columns.get("order_id") or columns["session_id"]
    ).fill_null("")
    cells = pl.DataFrame({"item": item, "user": user, "text": table.text(column)})
    cells = cells.head(_EVIDENCE_ROWS).drop_nulls().unique(maintain_order=True)
    votes = cells.filter(pl.col("user").n_unique().over("item") > 1).group_by("item", "text").len()
    best = votes.sort("len", "text").group_by("item").agg(pl.col("text", "len").last())
    # Reviews and names are private, so they must prove themselves on several items.
    private = holds_reviews(table) or name in ("name", "displayname")
    if best.height < (1 if "rating" in columns and not private else 5):
        return not private
    agreement = (int(best["len"].sum()) - best.height) / (int(votes["len"].sum()) - best.height)
    return agreement >= (0.9 if private else 0.5) and best["text"].n_unique() > best.height / 2
