"""What a user can say about their files, where the files do not say it themselves."""

import codecs
from typing import Literal

from pydantic import BaseModel, ConfigDict, field_validator

from r3rec.data.feedback import Sign

EventRole = Literal[
    "user_id", "order_id", "session_id", "item_id", "timestamp", "rating", "event", "quantity",
    "status",
]  # fmt: skip
Role = Literal[
    EventRole, "title", "categories", "description", "price", "stock", "in_stock", "published",
    "brand", "url", "image", "product",
]  # fmt: skip


class ReadOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    # A role's column, by name; several names if the files differ; "" to leave the role unused.
    columns: dict[Role, str | tuple[str, ...]] = {}
    # Further columns to keep as the items' attributes.
    attributes: tuple[str, ...] = ()
    polarity: dict[str, Sign] = {}
    day_first: bool | None = None
    rating_scale: tuple[float, float] | None = None
    encoding: str | None = None

    @field_validator("rating_scale")
    @classmethod
    def _ascending(cls, scale: tuple[float, float] | None) -> tuple[float, float] | None:
        if scale and scale[0] >= scale[1]:
            raise ValueError("give the lowest rating, then the highest")
        return scale

    @field_validator("encoding")
    @classmethod
    def _known(cls, encoding: str | None) -> str | None:
        if not encoding:
            return None
        try:
            "".encode(encoding)  # unlike `lookup`, this refuses codecs such as hex
        except LookupError:
            raise ValueError(f"{encoding!r} is not a text encoding") from None
        return codecs.lookup(encoding).name

    @field_validator("attributes")
    @classmethod
    def _no_role(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if {"", "item_id", "title", "categories", "description"}.intersection(names):
            raise ValueError("name a column other than the id, title, categories and description")
        return names

    def columns_for(self, role: str) -> tuple[str, ...]:
        names = self.columns.get(role, ())  # type: ignore[call-overload]
        return (names,) if isinstance(names, str) else names

    @property
    def column_names(self) -> list[str]:
        return [name for role in self.columns for name in self.columns_for(role)]

    @property
    def is_telling(self) -> bool:
        """Whether they say more than that columns are what they are called."""
        renamed = {role: name for role, name in self.columns.items() if name != role}
        return self.model_copy(update={"columns": renamed}) != ReadOptions()
