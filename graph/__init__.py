"""Wires the nodes into the agent's graph. `build_graph` and `Capabilities` are public."""

from .capabilities import Capabilities
from .embedding import build_graph

__all__ = ["Capabilities", "build_graph"]
