"""An agent runtime on LangGraph. `build_graph` is imported on first use, so that the command line starts quickly."""

from typing import TYPE_CHECKING

__all__ = ["build_graph"]

if TYPE_CHECKING:
    from .graph import build_graph
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .graph import build_graph

        return build_graph
