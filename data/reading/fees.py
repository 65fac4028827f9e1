"""Lines that a shop bills for, but that are no product."""

import polars as pl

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
