"""From bytes to text. The library judges the encoding. Where it is unsure, the user is asked."""

import io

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


class UnclearEncoding(InputError):
    def __init__(self, name: str, cause: str, likely: str = "NAME") -> None:
        super().__init__(f"{name}: {cause}; save the file as UTF-8")
        self.likely = likely


def decode(data: bytes, name: str, encoding: str | None = None) -> tuple[str, str]:
    """The text, and the encoding that it was in."""
    if encoding and not encoding.startswith("utf") and _is_utf8(data):
        encoding = "utf-8"  # the code page was named for another file of the command
    chosen = encoding or ("utf-8" if data.isascii() else _detected(data, name))
    try:
        text = data.decode(chosen).lstrip("\ufeff")
    except UnicodeError:
        raise UnclearEncoding(name, f"the text is not {chosen} throughout") from None
    if text.count("\0", 0, 200) > len(text[:200]) / 4:
        raise UnclearEncoding(name, "the text looks like UTF-16 without its mark", "utf-16-le")
    return text, chosen


def _detected(data: bytes, name: str) -> str:
    import chardet

    # Only these lines are evidence, and among a million others they would count for nothing.
    lines = [line for line in io.BytesIO(data) if not line.isascii()]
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
    if chances[best] <= chardet.MINIMUM_THRESHOLD:
        near = (encoding for encoding, chance in chances.items() if chance >= _NEAR * chances[best])
        if sample.decode(_WESTERN, "replace") not in (sample.decode(e, "replace") for e in near):
            cause = "its encoding cannot be told from its text"
            raise UnclearEncoding(name, cause, f"{best} (likeliest) or {_WESTERN} (Western)")
        best = _WESTERN
    if best in _UNLIKE_UTF8 and any(map(_is_utf8, lines)):
        raise UnclearEncoding(name, "only some of its lines are in UTF-8")
    return best


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeError:
        return False
    return True
