"""How a server is set up. None of it can come from a request."""

import hmac
import ipaddress
import os
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from r3rec.data.errors import InputError

if TYPE_CHECKING:
    from r3rec.data.llm_settings import LLMSettings

ADMIN_KEY, READ_KEY = "R3REC_API_KEY", "R3REC_READ_KEY"
Access = Literal["none", "read", "admin"]


@dataclass(frozen=True)
class Keys:
    """Only digests are held, so that no comparison or traceback can tell anything of a key."""

    admin: bytes | None = field(default=None, repr=False)
    read: bytes | None = field(default=None, repr=False)

    @classmethod
    def from_environment(cls) -> Self:
        digests = []
        for name in (ADMIN_KEY, READ_KEY):
            key = os.environ.get(name, "").strip()
            if not (key.isascii() and key.isprintable()):
                raise InputError(f"{name} holds a character that an HTTP header cannot carry.")
            digests.append(sha256(key.encode()).digest() if key else None)
        if digests[0] and digests[0] == digests[1]:
            raise InputError(f"{READ_KEY} must differ from {ADMIN_KEY}, or it could write.")
        return cls(*digests)

    def __bool__(self) -> bool:
        return bool(self.admin or self.read)

    def access(self, authorization: bytes) -> Access:
        """What an Authorization header allows. Without keys, this machine may do everything."""
        if not self:
            return "admin"
        scheme, _, key = authorization.partition(b" ")
        given = sha256(key.strip()).digest()
        is_admin, is_read = (hmac.compare_digest(given, k or b"") for k in (self.admin, self.read))
        if scheme.lower() != b"bearer":
            return "none"
        return "admin" if is_admin else "read" if is_read else "none"


@dataclass(frozen=True)
class ServerSettings:
    index: Path
    host: str = "127.0.0.1"
    port: int = 8000
    workers: int = 1
    keys: Keys = field(default_factory=Keys)
    refit_every: float | None = None
    """In seconds, as is the deadline."""
    max_queue: int = 256
    llm: LLMSettings | None = None
    llm_deadline: float = 10

    def __post_init__(self) -> None:
        if not (is_loopback(self.host) or self.keys.admin):
            raise InputError(
                f"Other machines could reach {self.host!r}. Set {ADMIN_KEY} to a long random key "
                "first, such as `openssl rand -hex 32` prints."
            )


def is_loopback(host: str) -> bool:
    """No name is looked up: whoever owns a name can point it at this machine, and away again."""
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
