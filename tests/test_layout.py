"""The import rows of docs/internals/architecture.md, and the list of packages that the wheel ships."""

import ast
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
ROWS = [
    {"core"},
    {"config"},
    {"providers", "tools", "sandboxes", "workspace", "memory", "storage"},
    {"nodes"},
    {"graph"},
    {"bus"},
    {"channels", "schedulers"},
    {"app"},
]
ROW_OF = {folder: number for number, row in enumerate(ROWS) for folder in row}
SOURCES = [path.relative_to(ROOT) for folder in ROW_OF for path in (ROOT / folder).rglob("*.py")]


def imported_folders(source):
    for node in ast.walk(ast.parse((ROOT / source).read_text())):
        if isinstance(node, ast.ImportFrom) and node.level == len(source.parts):
            yield from [node.module.partition(".")[0]] if node.module else (alias.name for alias in node.names)


def test_a_folder_imports_only_from_rows_above_it():
    imports = [(source, folder) for source in SOURCES for folder in imported_folders(source)]
    assert len(imports) > 100
    assert [(str(source), folder) for source, folder in imports if ROW_OF[folder] >= ROW_OF[source.parts[0]]] == []


def test_no_source_imports_the_package_by_name():
    assert [source for source in SOURCES if "\nfrom vikinggraph" in (ROOT / source).read_text()] == []


def test_every_package_is_shipped():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(("vikinggraph", *source.parent.parts)) for source in SOURCES}
    assert set(listed) == found | {"vikinggraph.workspace_template"}
