"""How an index is built and ranks. An index keeps the settings that it was built with."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from r3rec.data.errors import invalid
from r3rec.data.language import ENGLISH_ENCODER, default_encoder

if TYPE_CHECKING:
    import polars as pl

Module = Literal["intent", "polarity", "item_semantics", "similar_users"]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    encoder: str = ENGLISH_ENCODER
    """A sentence-transformers model, by name or folder."""
    seed: int = Field(default=0, ge=0, lt=2**31)

    history_limit: int = Field(default=100, ge=1)
    """H_max."""
    intent_count: int = Field(default=3, ge=1)
    """N_intent."""
    intent_sharpness: float = Field(default=4.0, gt=0)
    """κ, for a history whose decayed events add up to one."""
    half_life_days: float = Field(default=90.0, gt=0)
    short_days: float = Field(default=30.0, gt=0)
    long_days: float = Field(default=365.0, gt=0)

    min_keyphrases: int = Field(default=5, ge=1)
    max_keyphrases: int = Field(default=8, ge=1)

    neighbours: int = Field(default=10, ge=1, le=100)
    sparse_weight: float = Field(default=0.5, ge=0, le=1)
    """λ of Eq. 6."""
    bm25_cutoff: float = Field(default=0.35, ge=0, le=1)
    query_mix: float = Field(default=0.25, ge=0, le=1)
    """The share of h_u in the dense query."""

    without: tuple[Module, ...] = ()
    """The paper's modules to switch off, as in its ablation."""

    def for_items(self, items: "pl.DataFrame") -> Settings:
        """Unless an encoder was named, with the one that suits these items' language."""
        is_named = "encoder" in self.model_fields_set
        return self if is_named else self.changed({"encoder": default_encoder(items)})

    def changed(self, values: Mapping[str, Any]) -> Settings:
        try:
            return Settings.model_validate({**self.model_dump(exclude_unset=True), **values})
        except ValidationError as error:
            raise invalid("setting", error) from None

    @model_validator(mode="after")
    def _check_ranges(self) -> Self:
        if self.min_keyphrases > self.max_keyphrases:
            raise ValueError("min_keyphrases is above max_keyphrases")
        if self.short_days > self.long_days:
            raise ValueError("short_days is above long_days")
        return self
