"""Reads the text, tables, charts and speaker's notes of a PowerPoint file."""

import io
from collections.abc import Iterable, Iterator

from pptx import Presentation
from pptx.chart.chart import Chart
from pptx.shapes.autoshape import Shape
from pptx.shapes.base import BaseShape
from pptx.shapes.graphfrm import GraphicFrame
from pptx.shapes.group import GroupShape
from pptx.shapes.picture import Picture


def slides(data: bytes) -> Iterator[list[str]]:
    deck = Presentation(io.BytesIO(data)).slides
    for number, slide in enumerate(deck, 1):
        lines = [f"[Slide {number} of {len(deck)}]", *_lines(slide.shapes)]
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) and notes.text.strip():
            lines.append(f"Notes: {notes.text}")
        yield [line.replace("\v", "\n") + "\n" for line in lines if line.strip()]


def _lines(shapes: Iterable[BaseShape]) -> Iterator[str]:
    for shape in shapes:
        match shape:
            case GroupShape():
                yield from _lines(shape.shapes)
            case Shape():
                yield shape.text
            case Picture():
                yield "[Picture]"
            case GraphicFrame(has_table=True):
                yield from (" | ".join(" ".join(cell.text.split()) for cell in row.cells) for row in shape.table.rows)
            case GraphicFrame(has_chart=True):
                yield from _chart_lines(shape.chart)
            case GraphicFrame():
                yield "[Diagram or embedded object]"


def _chart_lines(chart: Chart) -> Iterator[str]:
    yield f"[Chart] {chart.chart_title.text_frame.text if chart.has_title else ''}".strip()
    try:
        for plot in chart.plots:
            yield " | ".join(["Series", *plot.categories])
            for series in plot.series:
                yield " | ".join([series.name, *("" if value is None else f"{value:.15g}" for value in series.values)])
    except (ValueError, NotImplementedError):  # The library does not know every kind of chart.
        yield "[Its data cannot be read.]"
