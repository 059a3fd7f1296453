"""Reads the cells of a Jupyter notebook, with the text of their outputs."""

import json
from collections.abc import Iterator
from typing import Any

from ....core.errors import BadInput


def notebook_cells(text: str) -> Iterator[str]:
    try:
        for number, cell in enumerate(json.loads(text)["cells"], 1):
            yield f"[Cell {number}, {cell['cell_type']}]\n{_text(cell['source'])}\n"
            for output in cell.get("outputs", ()):
                yield f"[Output]\n{_output(output)}\n"
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise BadInput(f"It is damaged, or no notebook of format 4 ({error}). Inspect it with a command.") from None


def _output(output: dict[str, Any]) -> str:
    if output["output_type"] == "error":
        return f"{output['ename']}: {output['evalue']}"
    if output["output_type"] == "stream":
        return _text(output["text"])
    forms = output["data"]
    shown = next((name for name in ("text/markdown", "text/plain") if name in forms), None)
    return _text(forms[shown]) if shown else f"[Left out: {', '.join(forms)}]"


def _text(lines: str | list[str]) -> str:
    return "".join(lines).replace("\r\n", "\n").rstrip("\n")
