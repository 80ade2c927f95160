"""Who may talk to a server.

A page in a browser can reach a loopback port, directly or under a name of its own that it points
there. The first shows in the Origin header, and the second in the Host header.
"""

from __future__ import annotations

import hmac
import socket
from base64 import b64decode
from collections.abc import Iterable, Sequence
from contextlib import suppress
from http import HTTPStatus
from ipaddress import ip_address
from typing import Final
from urllib.parse import urlsplit

from evopolicygym.errors import InputError

TOKEN_VARIABLE: Final = "EVOPOLICYGYM_TOKEN"
"""The environment variable from which `evopolicygym serve` takes its access token."""

_SHORTEST_TOKEN: Final = 16


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host.lower() == "localhost"


class Access:
    """Raises InputError if `host` needs a token and has none, or if the token is weak."""

    def __init__(self, host: str, token: str | None, allowed_hosts: Iterable[str]) -> None:
        if token is None and not is_loopback(host):
            raise InputError(
                f"{host!r} is no loopback address, so the server needs a token; set "
                f"{TOKEN_VARIABLE} to one, such as the output of `openssl rand -hex 16`"
            )
        if token is not None and not (
            len(token) >= _SHORTEST_TOKEN and all("!" <= each <= "~" for each in token)
        ):
            raise InputError(
                f"the token must have at least {_SHORTEST_TOKEN} characters of ASCII, and no space"
            )
        if isinstance(allowed_hosts, str):
            raise InputError("allowed_hosts must be a list of names, not one text")
        self._token = token
        own = () if is_loopback(host) else (host, socket.gethostname())
        self._names = {_name(name) or name.lower() for name in (*own, *allowed_hosts)}

    def objection(
        self, headers: Sequence[tuple[bytes, bytes]], address: str
    ) -> tuple[HTTPStatus, str] | None:
        """Why a request that came to `address` is refused. Its headers' names are in lower case."""

        def values(name: bytes) -> list[str]:
            return [value.decode("latin-1") for key, value in headers if key == name]

        host = "".join(values(b"host")).lower()
        if not (is_loopback(name := _name(host)) or name == address or name in self._names):
            return HTTPStatus.FORBIDDEN, "this Host is not served; see --allow-host"
        if set(map(str.lower, values(b"origin"))) - {f"http://{host}", f"https://{host}"}:
            return HTTPStatus.FORBIDDEN, "a page of another Origin may not use this server"
        if self._token:
            offered = map(_token_in, values(b"authorization"))
            if not any(hmac.compare_digest(each, self._token.encode()) for each in offered):
                return HTTPStatus.UNAUTHORIZED, "send the token, as `Authorization: Bearer TOKEN`"
        return None


def _name(host: str) -> str:
    """Without the port, which a tunnel or a proxy changes. It is empty if `host` is malformed."""
    with suppress(ValueError):
        if (parts := urlsplit(f"//{host}")).netloc == host and "@" not in host:
            _ = parts.port
            return parts.hostname or ""
    return ""


def _token_in(authorization: str) -> bytes:
    """A client that takes only a URL sends the password in it as Basic."""
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return b64decode(value).partition(b":")[2]
    return value.strip().encode() if scheme.lower() == "bearer" else b""
