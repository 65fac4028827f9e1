"""What the database says of the index as a whole, and of its current generation."""

import hashlib
from pathlib import Path
from typing import Literal, Self

import xxhash
from pydantic import BaseModel, Field

from r3rec.data.errors import StoreError
from r3rec.data.feedback import FeedbackRule
from r3rec.data.settings import Settings
from r3rec.stores.cursor import Cursor
from r3rec.stores.items.encoder import EncoderIdentity

GENERATION = r"generation-[0-9a-f]{16}"


class Head(BaseModel):
    generation: str = Field(pattern=f"^{GENERATION}$")
    cursor: Cursor
    rule: FeedbackRule
    lineage: str
    """It changes where a reader must not go on with its snapshot, not even for a moment."""
    follows_from: int = 0
    """Nor must one from before this change, which abandoned items whose rows have gone since."""
    holds_deleted_bytes: bool = False
    refit_asked: int = 0
    """The change by which a server was last asked for one."""


class Fit(BaseModel):
    """When the models were trained, and on how much."""

    time: str
    cursor: Cursor


class FileRecord(BaseModel):
    checksum: str
    stamp: str

    @classmethod
    def of(cls, path: Path) -> Self:
        with path.open("rb") as file:
            checksum = hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()
        return cls(checksum=checksum, stamp=stamp_of(path))


class Manifest(BaseModel):
    generation: str = Field(pattern=f"^{GENERATION}$")
    cursor: Cursor
    """Of what it was derived from."""
    fit: Fit
    settings: Settings
    encoder: EncoderIdentity
    memory: Literal["embedded", "server"]
    collection: str
    frozen_slates: int
    files: dict[str, FileRecord]

    def verify(self, folder: Path, thoroughly: bool = False) -> None:
        """Unless `thoroughly`, a file whose size and time have not changed is trusted."""
        for name, record in self.files.items():
            path = folder / self.generation / name
            if path.is_file() and not thoroughly and stamp_of(path) == record.stamp:
                continue
            if not path.is_file() or FileRecord.of(path).checksum != record.checksum:
                raise StoreError(
                    f"{path} is damaged or missing. `r3rec refit --index {folder}` writes it "
                    "again from the stored events."
                )


def stamp_of(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size}@{status.st_mtime_ns}"
