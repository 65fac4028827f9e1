"""Which column fills which role, and what an index remembers of that."""

from collections.abc import Callable, Sequence
from hashlib import blake2b
from typing import Any, get_args

from r3rec.data.reading.names import USUAL, matching, named, plain
from r3rec.data.reading.options import EventRole, ReadOptions
from r3rec.data.reading.platforms import PLATFORMS, Platform, platform_of
from r3rec.data.reading.table import Table

ATTRIBUTE = "attribute "  # before its name, as a role
_REMEMBERED = 20  # layouts of each kind


class Layout:
    """How one table is read. The user decides first, then the index, then the platform."""

    def __init__(self, table: Table, kind: str, options: ReadOptions, memory: dict[str, Any]):
        self.table, self.kind, self.options = table, kind, options
        # Only digests of the names are stored, since a JSON key or a false header can be data.
        self._digests = {name: _digest(name) for name in table.columns}
        header, platform = set(self._digests.values()), platform_of(table, kind)
        fitting = (known for known in memory.get(kind, ()) if self._fits(known, platform))
        self.earlier: dict[str, Any] = max(
            fitting, key=lambda known: len(header.intersection(known["header"])), default={}
        )
        if not platform and header <= set(self.earlier.get("header", ())):
            platform = next(
                (p for p in PLATFORMS[kind] if p.name == self.earlier["platform"]), None
            )
        self.platform = platform or Platform()
        self.columns: dict[str, list[str]] = {}
        roles = {
            role for role in options.columns if (role in get_args(EventRole)) == (kind == "events")
        }
        taken = named(table.columns, (name for role in roles for name in options.columns_for(role)))
        self._open = [name for name in table.columns if name not in taken]
        # What the index has met and left unused stays unused.
        met = self.earlier.get("header", ())
        self.undecided = [name for name in self._open if self._digests[name] not in met]
        self.separators: dict[str, str] = dict(self.earlier.get("separators", {}))
        self.day_first: bool | None = self.earlier.get("day_first")

    def __getitem__(self, role: str) -> list[str]:
        return self.columns.get(role, [])

    def __setitem__(self, role: str, columns: Sequence[str]) -> None:
        self.columns[role] = list(columns)
        if not columns:
            del self.columns[role]

    @property
    def unused(self) -> list[str]:
        used = {name for names in self.columns.values() for name in names}
        return [name for name in self.table.columns if name not in used]

    def decided(self, role: str) -> list[str] | None:
        """A role's columns by the word of the user or the index. None if neither has spoken."""
        given = self.options.columns_for(role)
        if "" in given:
            return []
        remembered = self.earlier.get("columns", {}).get(role, ())
        return named(self.table.columns, given) or named(self._open, remembered) or None

    def offer(
        self, role: str, test: Callable[[str], bool] = bool, usual: Sequence[str] | None = None
    ) -> list[str]:
        """The columns that may fill a role. One with only a usual name must pass the test."""
        if (decided := self.decided(role)) is not None:
            return decided
        if role in self.platform.columns:
            return named(self.undecided, self.platform.columns[role])
        return [
            name for name in matching(self.undecided, usual or USUAL.get(role, ())) if test(name)
        ]

    def first_filled(self, columns: Sequence[str]) -> list[str]:
        return ([name for name in columns if self.table.frame[name].count()] or list(columns))[:1]

    def add_attributes(self, names: Sequence[str]) -> None:
        remembered = (
            role for role in self.earlier.get("columns", ()) if role.startswith(ATTRIBUTE)
        )
        for role in dict.fromkeys([*remembered, *(ATTRIBUTE + name for name in names)]):
            self[role] = named(self.table.columns, [role.removeprefix(ATTRIBUTE)])

    def store(self, memory: dict[str, Any]) -> None:
        """Put it before the others in the memory, in the place of any with its header."""
        header = sorted(self._digests.values())
        actor = self["user_id"] or self["visitor"] or self["order_id"] or self["session_id"]
        own = {
            "header": header,
            "has_header": self.table.has_header,
            "platform": self.platform.name,
            "keys": [*actor, *(self["item_id"] or self["name"])],
            "columns": self.columns,
            "separators": self.separators,
            "day_first": self.day_first,
        }
        others = [known for known in memory.get(self.kind, ()) if known["header"] != header]
        if own not in memory.get(self.kind, ()):
            memory[self.kind] = [own, *others][:_REMEMBERED]

    def _fits(self, known: dict[str, Any], platform: Platform | None) -> bool:
        if not (self.table.has_header and known["has_header"]):
            return known["header"] == sorted(self._digests.values())
        is_other = platform is not None and platform.name != known["platform"]
        return not is_other and all(named(self.table.columns, [key]) for key in known["keys"])


def remembered_names(memory: dict[str, Any]) -> list[str]:
    layouts = (known for kind in PLATFORMS for known in memory.get(kind, ()))
    return [name for known in layouts for names in known["columns"].values() for name in names]


def _digest(name: str) -> str:
    return blake2b(plain(name).encode(), digest_size=4).hexdigest()
