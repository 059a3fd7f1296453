"""The `mcp` commands manage the configured MCP servers."""

import typer

mcp = typer.Typer(no_args_is_help=True, help="Manage MCP servers.")
