"""Where the LLM evals keep what they derive from an index's users."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from r3rec.data.errors import StoreError

if TYPE_CHECKING:
    from r3rec.stores.index import Index


@contextmanager
def eval_folder(index: Index) -> Iterator[Path]:
    """Replies and reports quote users' histories, so they lie in what `forget` deletes."""
    generation = index.folder / index.manifest().generation
    try:
        yield generation / "evals"
    finally:
        if index.manifest().generation != generation.name:
            shutil.rmtree(generation, ignore_errors=True)  # a late write has made it again
            raise StoreError(f"{index.folder} was rewritten during the run. Run it again.")
