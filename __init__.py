"""An agent runtime on LangGraph. Its names are imported on first use, so that the command line starts quickly."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Runtime", "build_graph"]
_MODULES = {"Runtime": ".app.runtime", "build_graph": ".graph"}

if TYPE_CHECKING:
    from .app.runtime import Runtime
    from .graph import build_graph
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULES[name], __name__), name)
