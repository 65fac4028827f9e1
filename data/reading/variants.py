"""Which items are variants of one product: by a catalogue's word, or else by their names."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Any

import polars as pl

from r3rec.data.reading.cells import mapped
from r3rec.data.reading.item_columns import id_candidates
from r3rec.data.reading.layout import Layout
from r3rec.data.reading.names import CATALOGUE_IDS, matching
from r3rec.data.reading.table import is_missing

_SHARED_ROLES = (
    "title", "categories", "spare_categories", "description", "details", "brand", "published",
    "url", "image",
)  # fmt: skip
_OPTION = r"""(?:[2-6]?x{0,3}[sl]|m|(?:extra\ |x-)?(?:small|large)|medium|one\ size
    |(?:size|uk|us|eu)\ ?\d[\d.]*|\d[\d.]*\ ?(?:ml|cl|l|g|kg|oz|lb|mm|cm|gb|tb)
    |(?:light\ |dark\ )?(?:black|white|gr[ae]y|red|green|blue|navy|yellow|orange|pink|purple|brown
    |beige|cream|olive|gold|silver))"""
# As in "Linen Dress - M" and "Tee - Moss / XL".
_WITH_OPTIONS = (
    rf"(?ix)^(.+)\ [-–]\ (?:[^-]*(?:\ /|,)\ )?(?:{_OPTION}|[2-5]\d)(?:(?:\ /|,)\ [^-]*)?$"
)
_OPTION_SUFFIX = rf"(?ix)(?:[-_\ ]{_OPTION})+$"
_STEM = pl.col("item_id").str.replace(_OPTION_SUFFIX, "").str.to_lowercase()
_TWINS = _STEM + " " + pl.col("title").str.to_lowercase()
_NUMBERED = r"(?i)\d|\b(vol|volume|part|book|no|[ivx]+)\b[^(]*$"


def families(layout: Layout) -> pl.DataFrame:
    """For each row its `product`, and `is_parent` if other rows are its variants."""
    table = layout.table
    nothing = pl.lit(None, pl.String)
    cells = {role: table.text(name) for role in ("product", "parent") for name in layout[role]}
    rows = table.frame.with_columns(**dict.fromkeys(("product", "parent"), nothing) | cells)
    rows = rows.select(
        pl.when(~is_missing(n), pl.col(n) != "0").then(n) for n in ("product", "parent")
    )
    if not (layout["parent"] or layout["variants"]):
        return rows.select("product", is_parent=False)
    columns = dict.fromkeys(matching(table.columns, CATALOGUE_IDS) + id_candidates(layout))
    keys, parents = [table.text(name) for name in columns], rows["parent"]
    for name in layout["variants"][: len(keys)]:  # as in sku=TEE-S,size=S|sku=TEE-M,size=M
        listed = pl.DataFrame(
            {"parent": keys[0], "sku": table.text(name).str.extract_all(r"\bsku=[^,|]+")}
        )
        pairs = listed.explode("sku").drop_nulls().unique("sku", keep="first")
        parents = ("sku=" + keys[0]).replace_strict(pairs["sku"], pairs["parent"], default=parents)
    # A parent without a SKU is referred to as id:12.
    usual = sorted(keys, key=lambda key: -key.is_in(parents.implode()).sum())[:1]
    spellings = usual + ["id:" + key for key in keys]
    own = pl.coalesce(*(pl.when(s.is_in(parents.implode())).then(s) for s in spellings), nothing)
    is_parent = own.is_not_null() & pl.lit(parents).is_null()
    return rows.select(product=pl.coalesce(parents, own, "product"), is_parent=is_parent)


def inherited(layout: Layout, family: pl.DataFrame) -> pl.DataFrame:
    """The table's cells, with a variant's blanks filled from its parent or first sibling."""
    frame = layout.table.frame
    names = {name for role in _SHARED_ROLES for name in layout[role] if frame[name].has_nulls()}
    names -= {*layout["options"], *layout["image"][:-1]}
    if not (names and family["product"].count()):
        return frame
    product, is_parent = pl.col("\0product"), pl.col("\0is_parent")
    frame = frame.hstack(family.rename(lambda name: "\0" + name))
    given = {name: pl.col(name).sort_by(~is_parent, maintain_order=True) for name in names}
    first = {name: cells.drop_nulls().first().over(product) for name, cells in given.items()}
    filled = (pl.coalesce(name, pl.when(product.is_not_null()).then(first[name])) for name in names)
    return frame.with_columns(filled).select(layout.table.frame.columns)


def without_parents_on_offer(
    rows: pl.DataFrame, wanted: pl.Series, memory: dict[str, Any]
) -> pl.DataFrame:
    """A parent is unpublished, unless the shop's events go by parents and not by their variants."""
    is_parent = pl.col("is_parent")
    has_parent = is_parent.any().over("product") & pl.col("product").is_not_null()
    if not rows["is_parent"].any() and "visible" not in rows:
        return rows.drop("is_parent")
    is_named = pl.col("item_id").is_in(wanted.implode())
    named = rows.filter(is_named & has_parent)["is_parent"]
    if len(named):
        memory.setdefault("parents_are_sold", 2 * int(named.sum()) > len(named))
    is_child = has_parent & ~is_parent
    # A variant has no page of its own, so it is as visible as its parent.
    shown = [pl.col("published")] * ("published" in rows)
    shown += [pl.col("visible") | is_child] * ("visible" in rows)
    rows = rows.with_columns(published=pl.min_horizontal(*shown, pl.lit(None, pl.Boolean)))
    of_parent = pl.when(is_child).then(pl.col("published").filter(is_parent).min().over("product"))
    unsold = pl.when(is_parent & (not memory.get("parents_are_sold"))).then(False)
    rows = rows.with_columns(published=pl.min_horizontal("published", of_parent, unsold))
    for name, pool in (("in_stock", pl.max("in_stock")), ("price", pl.min("price"))):
        if name in rows:
            own = pl.when(is_parent).then(pool.over("product")).otherwise(name)
            rows = rows.with_columns(own.alias(name))
    return rows.drop("is_parent")


def products_by_name(items: pl.DataFrame) -> pl.Series:
    """A product for the items that are plainly variants. A shared title alone shows nothing."""
    title = pl.col("title")
    bare = title.str.replace(r"\s*\(.*\)$", "")  # "(Paperback)" goes, and "(Volume 2)" stays
    work = (
        pl.when(title.str.extract(r"\((.*)\)$").str.contains(_NUMBERED)).then(title).otherwise(bare)
    )
    author = pl.col("author").str.replace_all(r"[.\s]+", "")
    base = pl.when("is_goods").then(title.str.extract(_WITH_OPTIONS))
    name = pl.coalesce(
        work + " " + author,
        base,
        pl.when("has_options").then(
            pl.concat_str("brand", title, separator=" ", ignore_nulls=True)
        ),
        pl.when(pl.len().over(_TWINS) > 1).then(_TWINS),
    )
    found = items.select(name=pl.when(title.is_not_null()).then(name), base=base)
    listed = items.drop_nulls(["title", "product"]).unique("title", keep="first")
    known = found["base"].replace_strict(
        listed["title"], listed["product"], default=None, return_dtype=pl.String
    )
    return known.fill_null(_digests(found["name"]))


def like_ids(item_ids: Sequence[str], among: Sequence[str]) -> list[str]:
    """Those that differ from one of `item_ids` at most in case, size or colour."""
    given, others = (
        pl.DataFrame({"item_id": ids}, {"item_id": pl.String}) for ids in (item_ids, among)
    )
    stems = given.select(_STEM).to_series().implode()
    return others.filter(_STEM.is_in(stems))["item_id"].to_list()


def products_of_twins(items: Sequence[tuple[str, str, str | None]]) -> dict[str, str]:
    """Of ids, titles and products: a product for each that has none, but has a twin."""
    schema = dict.fromkeys(("item_id", "title", "product"), pl.String)
    twins = pl.DataFrame(items, schema, orient="row").with_columns(name=_TWINS)
    twins = twins.filter(pl.col("title") != "", pl.col("name").is_duplicated())
    shared = pl.col("product").drop_nulls().first().over("name")
    found = twins.with_columns(shared=shared.fill_null(_digests(twins["name"])))
    return dict(found.filter(pl.col("product").is_null())["item_id", "shared"].iter_rows())


def _digests(names: pl.Series) -> pl.Series:
    """A line's name can be personal, and `forget` must leave nothing of it."""
    letters = names.str.to_lowercase().str.replace_all(r"[^\w+#]+", "")
    return mapped(letters, lambda name: blake2b(name.encode(), digest_size=8).hexdigest())
