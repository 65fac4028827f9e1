"""Plain text, categories and ids out of what catalogues really hold."""

import html
import re
import unicodedata

SESSION_PREFIX = "session:"  # keeps invoice 42 apart from customer 42
MISSING = ("na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>", "\\n", "-", "undefined")
"""What exports write for "no value"."""
SPREADSHEET_INTEGER = r"^(-?(?:0|[1-9]\d*))[.,]00?$"

_INLINE = "a|abbr|b|big|code|em|font|i|mark|s|small|span|strike|strong|sub|sup|u"
_BLOCK = (
    "article|blockquote|body|br|button|center|dd|div|dl|dt|figure|footer|form|h[1-6]|head|header|"
    "hr|html|iframe|img|input|label|li|link|meta|o:p|ol|p|pre|section|table|tbody|td|th|thead|"
    "title|tr|ul|video"
)
_ATTRIBUTE = "alt|class|href|id|src|style|target|title|width|height"
# Only what is surely markup goes: "Kids <5 years>" and "I <3 NY" are titles.
_INLINE_TAG = re.compile(rf"</?(?:{_INLINE})(?:\s[^<>=]*=[^<>]*)?\s?/?>", re.IGNORECASE)
_MARKUP = re.compile(
    rf"""<(script|style)\b(?:.*?</\1\s*>|[^{{;=(]*[{{;=(].*$)
    | <!--.*?(?:-->|$) | <!\[CDATA\[ | \]\]> | <!doctype[^<>]*>
    | </?(?:{_BLOCK})\s{{0,3}}/?> | </[a-z][\w:-]*> | <[a-z][\w:-]*\s[^<>=]*=[^<>]*>
    | <(?:{_INLINE}|{_BLOCK})\s+[\w-]+=[^<>]*(?=<|$)           # a tag that was cut short
    | </[a-z]*$ | <(?:br|div|img|span|strong)\s?/?$
    | ^(?:[a-z]+\s)?(?:{_ATTRIBUTE})=["'][^<>]*>               # or that lost its beginning
    | ^(?:[\w\ #%-]{{0,40}}(?:[=:;]|(?-i:[a-z]-[a-z]))[\w\ :;=#%-]{{0,40}})?["'](?:\s?/)?>""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[\da-f]{1,6}|[a-z][a-z\d]{1,31});|&(?:amp|quot|nbsp)\b", re.I)
_CUT_ENTITY = re.compile(r"\s&(?:#\d*|am|quo?|nbs?)$")
_BARE_SCRIPT = re.compile(
    r"\s*var \w+ ?=.*;\s*(?:var |window\.|if ?\()"
)  # scraped in place of a title
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f"
    r"\u202a-\u202e\u2060\u2066-\u2069\ufeff\ud800-\udfff]"
)
_NO_CATEGORY = frozenset(
    {"", "-", "?", "(no genres listed)", "(none)", "(not set)", "\\n", "#n/a", "n/a", "na", "nan"}
    | {"no category", "none", "null", "uncategorised", "uncategorized", "undefined", "unknown"}
)
_QUOTED = re.compile(r"""(?<!\\)(?:'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)")""")


def clean_text(text: str) -> str:
    """One line of text without HTML, entities or control characters.

    >>> clean_text('<b>Salt &amp;amp; Pepper</b> Mill <span class="a-size')
    'Salt & Pepper Mill'
    """
    if _BARE_SCRIPT.match(text):
        return ""
    for _ in range(3):  # exports escape what was escaped already
        if "&" not in text:
            break
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if not text.isprintable():
        text = _INVISIBLE.sub("", text)
    if "<" in text or ">" in text:
        text = _MARKUP.sub(" ", _INLINE_TAG.sub("", text))
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    return _CUT_ENTITY.sub("", text) if "&" in text else text


def clean_categories(categories: str | list[str]) -> list[str]:
    """Distinct category names, from a list or from text with `|` or `>` between them.

    >>> clean_categories("Home > Kitchen|(no genres listed)|home")
    ['Home', 'Kitchen']
    """
    entries = _listed(categories.strip()) if isinstance(categories, str) else categories
    is_list = entries != [categories.strip()] if isinstance(categories, str) else True
    names: dict[str, str] = {}
    for entry in entries:
        for part in re.split(r"\||\s[>›»]\s|(?<=[^\W\d])>(?=[^\W\d])", clean_text(entry)):
            name = part.strip()
            if name.casefold() not in _NO_CATEGORY and not _is_sentence(name, is_list):
                names.setdefault(name.casefold(), name)
    return list(names.values())


def plain_id(id: str) -> str:
    """Without the ".0" that a spreadsheet adds."""
    return re.sub(SPREADSHEET_INTEGER, r"\1", id)


def person_id(user_id: str) -> str:
    """One id for all spellings of an e-mail address. Any other id is exact."""
    return user_id.lower() if "@" in user_id else user_id


def id_spellings(id: str) -> tuple[str, ...]:
    """The forms under which an id may be stored, as typed first.

    >>> id_spellings("17850.0")[:2]
    ('17850.0', '17850')
    """
    trimmed = id.strip()
    plain = plain_id(trimmed)
    decimal = f"{plain}.0" if re.match(SPREADSHEET_INTEGER, f"{plain}.0") else plain
    return tuple(dict.fromkeys((id, trimmed, plain, decimal)))


def _listed(text: str) -> list[str]:
    """The entries of a list that was saved as text: ['a', 'b'] or [[a,b],[c]]."""
    if text.startswith("[{"):  # objects, each with a name
        return _listed(" ".join(re.findall(r"""['"]name['"]: ?('[^']*'|"[^"]*")""", text)))
    if re.match(r"""\[*['"].*['"]\]*$""", text):
        return [re.sub(r"\\(['\"/])", r"\1", one or two) for one, two in _QUOTED.findall(text)]
    if text.startswith("[") and text.endswith("]"):
        # In nested paths, a comma before a space is part of a name: "Coffee, Tea & Cocoa".
        return re.split(r"[\[\]]+,?|,(?! )" if text.startswith("[[") else r"[\[\],]", text)
    return [text]


def _is_sentence(name: str, is_list: bool) -> bool:
    """Scraped catalogues mix selling points into their lists. Long text may be a list itself."""
    if len(name) > 80:
        return is_list
    return name.endswith((".", "!")) and name.count(" ") >= 3
