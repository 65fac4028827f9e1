"""From bytes to text. The library judges the encoding. Where it is unsure, the user is asked."""

import io
from hashlib import blake2b

from r3rec.data.errors import InputError

# What Windows, Excel and older shop systems write. Rarer ones would win on a lone accent.
_WESTERN = "cp1252"
_UNLIKE_UTF8 = (
    _WESTERN, "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874",
    "iso8859-2", "koi8-r", "mac-roman", "cp850", "cp932",
)  # fmt: skip
_OTHERS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "euc-jp", "cp949", "gb18030", "big5")
# Most files that are not Unicode are Western, so that reading need only come near the likeliest.
_NEAR = 2 / 3
_REMEMBERED = 20


class UnclearEncoding(InputError):
    def __init__(self, name: str, cause: str, likely: str = "NAME") -> None:
        super().__init__(f"{name}: {cause}; save the file as UTF-8")
        self.likely = likely


def decode(
    data: bytes, name: str, encoding: str | None = None, earlier: dict[str, str] | None = None
) -> tuple[str, str]:
    """The text, and the encoding that it was in.

    `earlier` has the encodings of other files by their first line, newest last, and learns this
    one's. A day's small export could not show what the first large one did.
    """
    earlier = {} if earlier is None else earlier
    header = blake2b(b"".join(data[:200].splitlines()[:1]), digest_size=4).hexdigest()
    if data.isascii() and not (encoding or earlier.get(header, "")).startswith("utf"):
        chosen, is_sure = encoding or "utf-8", bool(encoding)
    elif encoding and not encoding.startswith("utf") and _decodes(data):
        chosen, is_sure = "utf-8", False  # the code page was named for another file of the command
    elif encoding:
        chosen, is_sure = encoding, True
    elif header in earlier and _is_still_in(earlier[header], data):
        chosen, is_sure = earlier[header], True
    else:
        chosen, is_sure = _detected(data, name, [*earlier.values()])
    try:
        text = data.decode(chosen).lstrip("\ufeff")
    except UnicodeError:
        raise UnclearEncoding(name, f"the text is not {chosen} throughout") from None
    if text.count("\0", 0, 200) > len(text[:200]) / 4:
        raise UnclearEncoding(name, "the text looks like UTF-16 without its mark", "utf-16-le")
    if is_sure and not chosen.startswith("utf-8"):
        for old in [header, *list(earlier)[: 1 - _REMEMBERED]]:
            earlier.pop(old, None)
        earlier[header] = chosen
    return text, chosen


def _is_still_in(encoding: str, data: bytes) -> bool:
    """The shop may have moved to UTF-8 since."""
    has_utf8 = not encoding.startswith("utf") and any(map(_decodes, _evidence(data)))
    return _decodes(data, encoding) and not has_utf8


def _evidence(data: bytes) -> list[bytes]:
    """Among a million lines of ASCII, these would count for nothing."""
    return [line for line in io.BytesIO(data) if not line.isascii()]


def _detected(data: bytes, name: str, earlier: list[str]) -> tuple[str, bool]:
    """With whether the text itself shows it."""
    import chardet

    lines = _evidence(data)
    sample = data if b"\0" in data[:200] else b"".join(lines)  # UTF-16 cannot be cut at a byte
    found = chardet.detect_all(
        sample,
        ignore_threshold=True,
        max_bytes=len(sample),
        include_encodings=_UNLIKE_UTF8 + _OTHERS,
        compat_names=False,
    )
    chances = {guess["encoding"] or "utf-8": guess["confidence"] for guess in found}
    best = next(iter(chances))
    is_sure = chances[best] > chardet.MINIMUM_THRESHOLD
    pages = [own for own in earlier if not own.startswith("utf")]
    if not is_sure and pages and _is_still_in(pages[-1], data):
        best = pages[-1]
    elif not is_sure:
        near = (encoding for encoding, chance in chances.items() if chance >= _NEAR * chances[best])
        if sample.decode(_WESTERN, "replace") not in (sample.decode(e, "replace") for e in near):
            cause = "its encoding cannot be told from its text"
            raise UnclearEncoding(name, cause, f"{best} (likeliest) or {_WESTERN} (Western)")
        best = _WESTERN
    if best in _UNLIKE_UTF8 and any(map(_decodes, lines)):
        raise UnclearEncoding(name, "only some of its lines are in UTF-8")
    return best, is_sure


def _decodes(data: bytes, encoding: str = "utf-8") -> bool:
    try:
        data.decode(encoding)
    except UnicodeError:
        return False
    return True
