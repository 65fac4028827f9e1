"""The usual names of columns, in order of preference."""

import re
from collections.abc import Iterable

from r3rec.data.reading.options import ReadOptions, Role

_KINDS = "item product movie book article track song game anime video recipe business app artist"
_ITEM_IDS = " ".join(f"{kind}id {kind}no {kind}code" for kind in _KINDS.split())
_ITEM_TITLES = " ".join(f"{kind}title {kind}name" for kind in _KINDS.split())

_USUAL: dict[Role, str] = {
    "user_id": """userid customerid reviewerid visitorid clientid memberid shopperid buyerid
        accountid profileid uid custid customerno customernumber membernumber customeruserid
        userno customeruniqueid userpseudoid user customer username visitor shopper buyer member
        client customeremail useremail email emailbilling billingemail buyeremail""",
    "session_id": "sessionid session usersession visitid anonymousid",
    "order_id": """invoiceno invoice invoiceid
        invoicenumber orderid ordernumber orderno order transactionid transactionno transaction
        basketid basket cartid receiptid billno""",
    "item_id": f"""itemid parentasin asin productid stockcode sku lineitemsku variantsku
        itemsku productsku skuid {_ITEM_IDS} isbn isbn13 iid pid contentid itemnumber
        productnumber articlenumber variantid ean upc gtin barcode item product movie book
        article""",
    "timestamp": """timestamp unixreviewtime eventtime eventtimestamp datetime ts unixtime
        epoch invoicedate orderdate ordertime createdat eventdate occurredat purchasedate
        purchasedat transactiondate reviewdate ratedat date time reviewtime timestampms
        timestamputc orderpurchasetimestamp datecreated createddate created dateadded paidat
        tdat when""",
    "rating": """rating overall stars starrating bookrating userrating reviewrating ratings
        reviewscore score liked isrecommended votedup recommended label""",
    "event": """event eventtype eventname action actiontype behavior behaviour
        behaviortype behaviourtype interaction interactiontype feedback feedbacktype""",
    "quantity": "quantity qty lineitemquantity quantityrefund itemquantity quantityordered",
    "status": "financialstatus orderstatus status",
    "title": f"title {_ITEM_TITLES} lineitemname name titles posttitle displayname",
    "categories": """categories category genres genre department productcategory
        productcategories itemcategory categoryname categorypath subcategory subcategories
        producttypename productgroupname""",
    "description": """description productdescription itemdescription bodyhtml longdescription
        shortdescription desc detaildesc overview synopsis""",
}
USUAL = {role: names.split() for role, names in _USUAL.items()}
# These mean the item's id only in a catalogue.
CATALOGUE_IDS = ["id", "code", "handle"]
# These stand in where an item has no category.
SPARE_CATEGORIES = [
    "maincategory",
    "maincat",
    "producttype",
    "class",
    "categorycode",
    "type",
    "tags",
]
# Beside events, these could describe the row's review, order or customer instead of its item.
AMBIGUOUS_TEXT = {"title", "titles", "name", "displayname", "posttitle", "description", "desc"}
REVIEW_PARTS = re.compile(
    r"^(review.*|text|summary|comments?|body|content|helpful.*|verified.*|headline)$"
)

_KNOWN = {name for names in USUAL.values() for name in names} | set(CATALOGUE_IDS)
_RECBOLE_TYPE = re.compile(r":(token|float)(_seq)?\s*$")


def plain(name: str) -> str:
    """A column's name without its spelling: `Item ID` and `item_id:token` are `itemid`."""
    return re.sub(r"[\W_]+", "", _RECBOLE_TYPE.sub("", name).casefold())


def matching(columns: Iterable[str], names: Iterable[str]) -> list[str]:
    """The columns that have one of the names, in the order of the names."""
    by_name: dict[str, list[str]] = {}
    for column in columns:
        # "Timestamp (UTC)" is a timestamp, and "Email (Billing)" a name of its own.
        name = plain(column)
        short = plain(re.sub(r"[(\[].*", "", column)) if name not in _KNOWN else name
        for spelling in {name, short} - {""}:
            by_name.setdefault(spelling, []).append(column)
    return list(dict.fromkeys(column for name in names for column in by_name.get(name, ())))


def chosen(columns: Iterable[str], role: Role, options: ReadOptions) -> list[str]:
    """The columns that the user named for a role."""
    return matching(columns, map(plain, options.columns_for(role)))


def candidates(columns: list[str], role: Role, options: ReadOptions) -> list[str]:
    """The columns that may fill a role: the user's choice, or else those with a usual name."""
    if "" in options.columns_for(role):
        return []
    taken = {column for other in options.columns for column in chosen(columns, other, options)}
    usual = [column for column in matching(columns, USUAL[role]) if column not in taken]
    return chosen(columns, role, options) or usual


def count_known(cells: Iterable[str], options: ReadOptions) -> int:
    """How many of a row's cells are column names."""
    given = {plain(name) for role in options.columns for name in options.columns_for(role)}
    known = _KNOWN | {name for name in given if name and not name.isdigit()}
    return len(known & {plain(cell[:200]) for cell in cells})


def is_known(name: str) -> bool:
    return plain(name) in _KNOWN
