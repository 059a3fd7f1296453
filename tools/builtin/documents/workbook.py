"""Reads each sheet of an Excel workbook as CSV."""

import csv
import io
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from openpyxl import load_workbook
from openpyxl.cell.read_only import ReadOnlyCell

from .cell_formats import displayed


def sheets(data: bytes) -> Iterator[Iterator[str]]:
    values = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False).worksheets
    formulas = cache(lambda: load_workbook(io.BytesIO(data), read_only=True, keep_links=False).worksheets)
    for index, sheet in enumerate(values):
        state = "" if sheet.sheet_state == "visible" else ", hidden"
        heading = f"[Sheet {index + 1} of {len(values)}{state}: {sheet.title}]\n"
        yield _lines(heading, sheet, _Formulas(lambda index=index: formulas()[index]))


class _Formulas:
    """Finds formulas that were saved without a result. That takes a second pass, so it reads only as far as asked."""

    def __init__(self, sheet: Callable[[], Any]) -> None:
        self._rows = cache(lambda: _rows(sheet()))
        self._row: tuple[Any, ...] = ()
        self._number = 0

    def at(self, cell: ReadOnlyCell) -> str:
        while self._number < cell.row:
            self._row, self._number = next(self._rows()), self._number + 1
        found = self._row[cell.column - 1]
        return str(getattr(found.value, "text", found.value)) if found.data_type == "f" else ""


def _rows(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # Many programs declare a wrong size.
    return sheet.iter_rows()


def _lines(heading: str, sheet: Any, formulas: _Formulas) -> Iterator[str]:
    """Any number of empty rows between two others becomes one empty line."""
    yield heading
    gap = ""
    for row in _rows(sheet):
        cells = [_shown(cell, formulas) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            csv.writer(line := io.StringIO(), lineterminator="\n").writerow(cells)
            yield gap + line.getvalue()
        gap = "" if cells else "\n"


def _shown(cell: Any, formulas: _Formulas) -> str:
    if cell.value is not None:
        return displayed(cell.value, cell.number_format or "General")
    return formulas.at(cell) if isinstance(cell, ReadOnlyCell) and cell.data_type == "n" else ""
