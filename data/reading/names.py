"""The usual names of columns, in order of preference. No other column is read as item text."""

import re
from collections.abc import Iterable
from functools import lru_cache

_KINDS = "item product movie book article track song game anime video recipe business app artist"
_ITEM_IDS = " ".join(f"{kind}id {kind}no {kind}code" for kind in _KINDS.split())
_ITEM_TITLES = " ".join(f"{kind}title {kind}name" for kind in _KINDS.split())
NOUNS = ["item", "product", "movie", "book", "article"]
"""Such a column holds ids or names."""

_USUAL = {
    "user_id": """userid customerid reviewerid visitorid clientid memberid shopperid buyerid
        accountid profileid uid custid customerno customernumber membernumber customeruserid
        userno customeruniqueid userpseudoid user customer username visitor shopper buyer member
        client customeremail useremail email emailbilling billingemail buyeremail householdid
        reviewer kundennummer kunde cliente""",
    "order_id": """invoiceno invoice invoiceid invoicenumber orderid ordernumber orderno order
        transactionid transactionno transaction basketid basket cartid receiptid billno
        amazonorderid bestellnummer auftragsnummer pedido commande""",
    "session_id": "sessionid session usersession visitid anonymousid",
    "item_id": f"""itemid parentasin asin productid stockcode sku lineitemsku variantsku
        itemsku productsku skuid {_ITEM_IDS} isbn isbn13 iid pid contentid itemnumber
        productnumber articlenumber variantid ean upc gtin barcode artikelnummer""",
    "timestamp": """timestamp unixreviewtime eventtime eventtimestamp datetime ts unixtime
        epoch invoicedate orderdate ordertime createdat eventdate occurredat purchasedate
        purchasedat transactiondate reviewdate ratedat date time reviewtime timestampms
        timestamputc orderpurchasetimestamp datecreated createddate created dateadded paidat
        tdat when transactiontimestamp saledate orderedat bestelldatum""",
    "rating": """rating overall stars starrating bookrating userrating reviewrating ratings
        reviewscore score liked isrecommended votedup recommended label ratingvalue reviewsrating
        reviewstars ratingscore ratingstars""",
    "event": """event eventtype eventname action actiontype behavior behaviour
        behaviortype behaviourtype interaction interactiontype feedback feedbacktype""",
    "quantity": """quantity qty lineitemquantity quantityrefund itemquantity quantityordered
        qtyordered quantitypurchased menge""",
    "status": "financialstatus orderstatus status",
    "cancelled": "cancelledat canceledat",
    "title": f"""title {_ITEM_TITLES} lineitemname prodname name titles posttitle displayname
        produktname artikelname bezeichnung titel titre nom título titulo nombre nome 商品名称
        商品名 名称 标题 название""",
    "categories": """categories category genres genre department productcategory
        productcategories itemcategory categoryname categorypath subcategory subcategories
        producttypename productgroupname productcategoryname productcategorytree mastercategory
        articletype kategorie kategorien catégorie catégories categoría categorías categoria 分类
        категория""",
    # These stand in where an item has no category.
    "spare_categories": """maincategory maincat producttype class categorycode
        googleproductcategory type tags""",
    "description": """description productdescription itemdescription bodyhtml longdescription
        shortdescription desc detaildesc overview synopsis beschreibung kurzbeschreibung
        descripción descrição descrizione 描述 описание""",
    "details": """subtitle tagline plot summary about aboutproduct features feature bulletpoints
        highlights keywords tags artist artists artistname album director directors cast actors
        publisher developer series colour color colourgroupname basecolour material materials
        fabric style pattern flavor flavour scent ingredients cuisine graphicalappearancename
        departmentname sectionname indexname garmentgroupname 特点""",
    "author": "bookauthor author authors authorname",
    "brand": "brand brands brandname productbrand itembrand manufacturer vendor marke marque marca",
    "price": """price unitprice variantprice regularprice itemprice productprice retailprice
        listprice preis prix precio 价格""",
    "sale_price": "saleprice specialprice discountedprice",
    "stock": """stock stockquantity stockqty stocklevel inventory inventoryquantity inventoryqty
        qty quantity onhand quantityavailable availablequantity unitsinstock available bestand""",
    "in_stock": "instock isinstock stockstatus availability isavailable",
    "backorders": "backorders backordersallowed allowbackorders backorder",
    "tracked": "managestock trackinventory",
    "location": "location locationid warehouse warehouseid sourcecode",
    "published": "published ispublished status active isactive enabled visible",
    "url": "url link producturl productlink permalink",
    "image": "image imageurl imagelink imagesrc images imgurl imurl imageurlm baseimage thumbnail",
    "product": "handle urlhandle itemgroupid parentasin workid productcode productid styleid",
    "parent": "parent parentsku parentid parentproductid",
    "options": "size colour color",
}
USUAL = {role: names.split() for role, names in _USUAL.items()}
CATALOGUE_IDS = [*USUAL["item_id"], "id", "code", "handle", *NOUNS]
USUAL["item_id"] += NOUNS

# Values such as "available" and "brand" are too common in data to show that a row is a header.
_TELLING = (*list(USUAL)[: list(USUAL).index("spare_categories")], "description", "price", "stock")
_KNOWN = {name for role in _TELLING for name in USUAL[role]} - {"available"} | set(CATALOGUE_IDS)
_RECBOLE_TYPE = re.compile(r":(token|float)(_seq)?\s*$")


@lru_cache(4096)
def squeezed(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def plain(name: str) -> str:
    """A column's name without its spelling: `Item ID` and `item_id:token` are `itemid`."""
    return squeezed(_RECBOLE_TYPE.sub("", name) if ":" in name else name)


def matching(columns: Iterable[str], names: Iterable[str]) -> list[str]:
    """The columns that have one of the plain names, in the order of the names."""
    by_name: dict[str, list[str]] = {}
    for column in columns:
        # "Timestamp (UTC)" is a timestamp, and "Email (Billing)" a name of its own.
        name = plain(column)
        short = plain(re.split(r"[(\[]", column)[0]) if name not in _KNOWN else name
        for spelling in {name, short} - {""}:
            by_name.setdefault(spelling, []).append(column)
    return list(dict.fromkeys(column for name in names for column in by_name.get(name, ())))


def named(columns: Iterable[str], names: Iterable[str]) -> list[str]:
    """As `matching`, for names in any spelling. `Name` is never also `Name (Billing)`."""
    columns = list(columns)
    found = (
        sorted(matching(columns, [plain(n)]), key=lambda c: plain(c) != plain(n)) for n in names
    )
    return list(dict.fromkeys(matches[0] for matches in found if matches))


def count_known(cells: Iterable[str], given: Iterable[str]) -> int:
    """How many of a row's cells are column names: usual ones, or those that are given."""
    known = _KNOWN | {plain(name) for name in given if name and not name.isdigit()}
    return len(known & {plain(cell[:200]) for cell in cells})


def is_known(name: str) -> bool:
    return plain(name) in _KNOWN
