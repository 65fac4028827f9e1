"""The one file of an index that is ever replaced. It names the current generation."""

import hashlib
import json
from pathlib import Path
from typing import Literal, Self

import xxhash
from pydantic import BaseModel, Field

from r3rec.data.errors import StoreError
from r3rec.data.settings import Settings

FORMAT = 1
NAME = "manifest.json"
GENERATION = r"generation-[0-9a-f]{16}"


class Fit(BaseModel):
    """When the models were trained, and what had arrived since when this generation was written."""

    time: str
    events_since: int = 0
    items_since: int = 0


class Manifest(BaseModel):
    format: int = FORMAT
    generation: str = Field(pattern=f"^{GENERATION}$")
    settings: Settings
    memory: Literal["embedded", "server"]
    collection: str
    fit: Fit
    checksums: dict[str, str]

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            content = json.loads((folder / NAME).read_bytes())
            if content["format"] > FORMAT:
                raise StoreError(
                    f"The index {folder} has format {content['format']}, and this r3rec reads "
                    f"format {FORMAT}. Upgrade r3rec to open it."
                )
            return cls.model_validate(content)
        except (FileNotFoundError, NotADirectoryError):
            raise StoreError(
                f"There is no index at {folder}. Make one with `r3rec build`."
            ) from None
        except OSError as error:
            raise StoreError(f"Cannot read {folder / NAME}: {error.strerror}.") from error
        except (ValueError, KeyError, TypeError) as error:
            raise StoreError(
                f"{folder / NAME} is damaged, or is not an index's. Restore the index from a "
                "backup, or build it again with --replace."
            ) from error

    def verify(self, folder: Path) -> None:
        for name, expected in self.checksums.items():
            path = folder / self.generation / name
            if not path.is_file() or checksum(path) != expected:
                raise StoreError(
                    f"{path} is damaged or missing. `r3rec refit --index {folder}` writes it "
                    "again from the stored events."
                )


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()
