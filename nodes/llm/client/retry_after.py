"""How long a server asks its client to wait."""

import re
import time
from collections.abc import Mapping
from datetime import UTC
from email.utils import parsedate_to_datetime

_NUMBER = re.compile(r"\d+(\.\d+)?")


def retry_after(headers: Mapping[str, str], details: object) -> float | None:
    """Seconds, from the most exact hint. Gemini gives its own among the error's `details`."""
    after = headers.get("retry-after", "")
    if milliseconds := _NUMBER.fullmatch(headers.get("retry-after-ms", "")):
        return float(milliseconds[0]) / 1000
    if _NUMBER.fullmatch(after):
        return float(after)
    if then := _timestamp(after):
        # By the server's clock, which ours may not agree with.
        return max(then - (_timestamp(headers.get("date", "")) or time.time()), 0)
    for detail in details if isinstance(details, list) else []:
        if isinstance(detail, dict) and (delay := _NUMBER.match(str(detail.get("retryDelay")))):
            return float(delay[0])
    return None


def _timestamp(http_date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(http_date)
    except ValueError, OverflowError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
