"""Wires the nodes into the agent's graph. `build_graph` is public."""

from .embedding import build_graph

__all__ = ["build_graph"]
