"""Who may use the dashboard: the access token, and the URL that grants it."""

import os
import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Self
from urllib.parse import urlencode

from nbcore.environment import ACCESS_TOKEN_ENV_VAR, PUBLIC_ENV_VAR, is_public_server
from nbcore.errors import InputError

TOKEN_PARAMETER = "token"
_TOKEN_BYTE_COUNT = 16
# Needs no escaping in a URL or a cookie.
_TOKEN_PATTERN = re.compile(r"[A-Za-z0-9_-]{16,128}")


def is_loopback_host(host: str | None) -> bool:
    """Return whether `host` is `localhost` or a loopback IP address, without a DNS lookup."""
    try:
        return ip_address(host or "").is_loopback
    except ValueError:
        return (host or "").lower() == "localhost"


@dataclass(frozen=True)
class AccessPolicy:
    """With neither `token` nor `is_public`, only clients on this computer are served."""

    token: str | None = field(default=None, repr=False)
    is_public: bool = False

    @classmethod
    def from_hosts(cls, hosts: Iterable[str | None], *, is_public: bool = False) -> Self:
        """Return the policy for a server that binds or accepts `hosts`. The environment overrides the default."""
        if is_public or is_public_server():
            return cls(is_public=True)
        if token := os.environ.get(ACCESS_TOKEN_ENV_VAR):
            if not _TOKEN_PATTERN.fullmatch(token):
                raise InputError(
                    f"{ACCESS_TOKEN_ENV_VAR} must be 16 to 128 ASCII letters, digits, hyphens or underscores; "
                    "unset it to get a random token."
                )
            return cls(token)
        return cls(None if all(map(is_loopback_host, hosts)) else secrets.token_hex(_TOKEN_BYTE_COUNT))

    def export_to_environment(self) -> None:
        """Make `from_hosts` return this policy in the server."""
        os.environ[ACCESS_TOKEN_ENV_VAR] = self.token or ""
        os.environ[PUBLIC_ENV_VAR] = "1" if self.is_public else ""

    def is_token_valid(self, candidate: str) -> bool:
        """Compare `candidate` with the token in constant time."""
        return self.token is not None and secrets.compare_digest(candidate.encode(), self.token.encode())

    def add_token(self, url: str) -> str:
        """Return `url`, which has no fragment, with the token as a query parameter if there is one."""
        if self.token is None:
            return url
        url = url.removesuffix("?")
        # Terminals and chat programs detect the end of a link more reliably if it has a path.
        if url.count("/") == 2 and "?" not in url:
            url += "/"
        return f"{url}{'&' if '?' in url else '?'}{urlencode({TOKEN_PARAMETER: self.token})}"
