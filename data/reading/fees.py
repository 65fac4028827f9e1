"""Lines that a shop bills for, but that are no product."""

from collections.abc import Sequence

import polars as pl

from r3rec.data.reading.table import Notes

_CHARGE = """shipping|delivery|carriage|freight|handling|discounts?|tax|vat|tip|gratuity|commission
    |adjust|adjustment|rounding|versand|livraison|env[ií]o|verzendkosten|运费|送料"""
_BESIDE = """standard|express|expedited|priority|free|flat|rate|extra|additional|local|next|same|day
    |overnight|international|domestic|uk|eu|us|and|sales|order|price|manual|bad|debt|costs?|route
    |protection|insurance|upgrade|charges?|de|gastos|dhl|ups|fedex|usps"""
_SERVICE = """amazon|ebay|paypal|bank|card|payment|transaction|processing|service|packing|packaging
    |booking|restocking|setup|rush|late|small|cod|admin"""
# The whole title must say so: a carriage clock and a shipping box are products.
_FEE = rf"""(?x)^(?:(?:(?:{_BESIDE})\ )*(?:{_CHARGE})(?:\ (?:{_BESIDE}|{_CHARGE}))*
    |(?:(?:{_BESIDE})\ )*(?:\w+\ )?(?:postage|surcharges?)(?:\ (?:and\ )?pack\w+)?
    |(?:(?:{_BESIDE}|{_CHARGE}|{_SERVICE})\ )+(?:fee|charge)s?|fees?|(?:package|order)\ protection
    |versandkosten|frais\ de\ (?:port|livraison)|\w+\ commission)$"""
_TILL_WORDS = ["manual", "samples", "custom amount", "custom sale", "misc", "miscellaneous"]
_DOUBTFUL = r"""(?x)^(?:gift\ wrap(?:ping)?|shipping\ \d.*)$
    |\b(?:gift\ (?:card|voucher)|donation|deposit|warranty|coupon|fee|surcharge)\b"""

_NO_WORD = r"(?:[$€£][\d.,]+|[\d.,]+ ?[%€]|[\W_])+"
_WORDS = pl.col("title").str.to_lowercase().str.replace_all(_NO_WORD, " ").str.strip_chars()
# A book or a record may be called "Delivery", but then the catalogue says more of it.
_IS_BARE = pl.all_horizontal(pl.col("author", "description", "categories").is_null())
_IS_PLAIN = _WORDS.str.contains(_FEE) & (_IS_BARE | _WORDS.str.contains(" |postage|kosten"))

IS_FEE = pl.col("is_goods") & (_IS_PLAIN | (~pl.col("is_listed") & _WORDS.is_in(_TILL_WORDS)))
MAY_BE_FEE = pl.col("is_goods") & (_WORDS.str.contains(_DOUBTFUL) | _WORDS.str.contains(_FEE))


def report_fees(items: pl.DataFrame, notes: Notes, held_ids: Sequence[str]) -> None:
    """Of an item that the index holds, the user has been told, and may have decided otherwise."""

    def shown(found: pl.DataFrame) -> str:
        names = [f"{id} ({title[:40]})" for id, title in found["item_id", "title"][:12].iter_rows()]
        return ", ".join(names) + (f" and {found.height - 12} more" if found.height > 12 else "")

    if "may_be_fee" not in items:
        return
    is_new = ~pl.col("item_id").is_in(pl.Series(held_ids, dtype=pl.String).implode())
    if (fees := items.filter("is_fee", is_new)).height:
        notes.warn(
            f"these are no products, and are not offered until `r3rec restore`: {shown(fees)}"
        )
    doubtful = items.filter("may_be_fee", ~pl.col("is_fee"), is_new)
    if 0 < doubtful.height <= max(3, items.height / 10):  # more of them are what the shop sells
        notes.warn(f"these may be no products; `r3rec remove` takes them out: {shown(doubtful)}")
