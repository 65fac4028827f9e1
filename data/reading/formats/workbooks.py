"""The cells of a workbook's sheets, as text."""

import io
import re
import zipfile
from collections.abc import Iterator

import fastexcel
import polars as pl

from r3rec.data import limits
from r3rec.data.errors import InputError


def sheet_cells(data: bytes, name: str) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each visible sheet's title and cells."""
    if data.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        sheets = (archive.read(part) for part in archive.namelist() if "worksheets/" in part)
        most = limits.SHEET_CELLS
        if any(_area(sheet) > most for sheet in sheets):
            raise InputError(f"{name}: a sheet spans more than the limit of {most:,} cells")
    try:
        book = fastexcel.read_excel(data)
        for title in book.sheet_names:
            sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            if sheet.visible == "visible":
                yield title, sheet.to_polars().fill_null("")
    except fastexcel.FastExcelError:
        raise InputError(f"{name}: the workbook is damaged, encrypted or no workbook") from None


def _area(xml: bytes) -> int:
    """A sheet is loaded as a full rectangle, so one far cell could take all memory."""
    far = {cell[1] for cell in re.finditer(rb' r="([A-Z]{2,3})\d+"[^<>/]*>', xml)}
    letters = max(far, key=lambda letters: (len(letters), letters), default=b"Z")
    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
    last_value = max(xml.rfind(b"<v>"), xml.rfind(b"<is>"))
    last_row = re.compile(rb'<row[^<>]* r="(\d+)"').match(xml, xml.rfind(b"<row ", 0, last_value))
    return width * int(last_row[1]) if last_row else 0
