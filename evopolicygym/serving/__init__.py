"""Serve a Benchmark to other programs, by OpenEnv's protocol or by MCP."""

from evopolicygym._records.commands_generated.serve import Served
from evopolicygym.serving._access import TOKEN_VARIABLE
from evopolicygym.serving._limits import Limits
from evopolicygym.serving._mcp import serve_mcp
from evopolicygym.serving._server import Server

__all__ = ["TOKEN_VARIABLE", "Limits", "Served", "Server", "serve_mcp"]
