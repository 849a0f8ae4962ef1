"""Bind address, allowed hosts and port selection. Makes no network requests."""

import errno
import re
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Self
from urllib.parse import quote, urlsplit

from nbcore.cli.access_policy import is_loopback_host
from nbcore.errors import InputError

IPAddress = IPv4Address | IPv6Address

DEFAULT_PORT = 8501
MAX_PORT = 65535
_MAX_PORT_ATTEMPTS = 100
# A host name, optionally with a wildcard for its subdomains; `*` for any name; or an IPv6 address.
_HOST_NAME_PATTERN = re.compile(r"(\*\.)?[\w-]+(\.[\w-]+)*|\*|[0-9a-f.]*:[0-9a-f.:]*:[0-9a-f.]*", re.ASCII)
_BASE_PATH_PATTERN = re.compile(r"([\w~@-][\w.~@-]*(/|$))*", re.ASCII)


def list_interface_addresses() -> list[IPAddress]:
    """Return the IP addresses of the local network interfaces."""
    import psutil

    entries = (entry for interface in psutil.net_if_addrs().values() for entry in interface)
    return [ip_address(entry.address) for entry in entries if entry.family in (socket.AF_INET, socket.AF_INET6)]


@dataclass(frozen=True)
class AllowedHost:
    """A host name or address that visitors use, besides those that the dashboard binds."""

    name: str
    # The scheme, host and port of a proxy; None if visitors connect to the dashboard's own port.
    origin: str | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        """Parse `NAME`, `NAME:PORT` or `SCHEME://NAME[:PORT]`, without a DNS lookup."""
        error = InputError(
            f"--allowed-host cannot be {text!r}; give a host name such as bayes.example.org, or a URL such as "
            "https://bayes.example.org:8443. A path goes in --base-path."
        )
        has_scheme = "://" in text
        is_bare_ipv6 = not has_scheme and text.count(":") > 1 and "[" not in text
        try:
            url = urlsplit(text if has_scheme else f"http://{_format_url_host(text) if is_bare_ipv6 else text}")
            name, port = (url.hostname or "").rstrip(".").encode("idna").decode(), url.port
        except ValueError:
            raise error from None
        has_other_parts = url.path.strip("/") or url.query or url.fragment or url.username is not None
        if url.scheme not in ("http", "https") or has_other_parts or not _HOST_NAME_PATTERN.fullmatch(name):
            raise error
        origin = f"{url.scheme}://{_format_url_host(name)}{f':{port}' if port else ''}"
        return cls(name, origin if has_scheme or port else None)

    @property
    def is_wildcard(self) -> bool:
        return self.name.startswith("*")


@dataclass(frozen=True)
class ServerAddress:
    """The address that the dashboard binds, and the addresses at which clients reach it."""

    bind_address: IPAddress
    # `bind_address` itself or, if it is a wildcard, the interface addresses that it covers.
    reachable_addresses: tuple[IPAddress, ...]
    # Streamlit's `server.baseUrlPath`.
    base_path: str = ""
    allowed_hosts: tuple[AllowedHost, ...] = ()

    @classmethod
    def from_host(
        cls,
        host: str,
        interface_addresses: Sequence[IPAddress] = (),
        base_path: str = "",
        allowed_hosts: Sequence[str] = (),
    ) -> Self:
        """Parse `host`. `interface_addresses` is used only if `host` is a wildcard."""
        address = parse_host_address(host)
        parsed_hosts = tuple(map(AllowedHost.parse, allowed_hosts))
        if not address.is_unspecified:
            return cls(address, (address,), base_path, parsed_hosts)
        # A browser cannot open an IPv6 link-local address, and 0.0.0.0 serves IPv4 alone.
        external_addresses = [
            candidate
            for candidate in interface_addresses
            if not candidate.is_loopback
            and (candidate.version == 4 or (address.version == 6 and not candidate.is_link_local))
        ]
        return cls(address, (ip_address("127.0.0.1"), *external_addresses), base_path, parsed_hosts)

    @property
    def host_names(self) -> list[str]:
        """The bind address and the names of `allowed_hosts`."""
        return [str(self.bind_address), *(host.name for host in self.allowed_hosts)]

    @property
    def is_exposed(self) -> bool:
        """Whether other computers are meant to reach the dashboard, directly or through a proxy."""
        return not all(map(is_loopback_host, self.host_names))

    def build_streamlit_flags(self, port: int) -> list[str]:
        """Return Streamlit's server flags. The list of allowed hosts prevents DNS rebinding."""
        hosts = [*map(str, self.reachable_addresses), *(host.name for host in self.allowed_hosts)]
        if self.reachable_addresses[0].is_loopback:
            hosts.append("localhost")
        return [
            f"--server.address={self.bind_address}",
            f"--server.port={port}",
            f"--server.baseUrlPath={self.base_path}",
            *(f"--server.allowedHosts={host}" for host in hosts),
            # A proxy may rewrite the Host header or drop its port, so that it differs from the page's origin.
            *(f"--server.corsAllowedOrigins={origin}" for origin in self._list_allowed_origins(port)),
        ]

    def build_local_url(self, port: int) -> str:
        """Return the URL for a browser on this computer."""
        return self._build_url(_format_origin(str(self.reachable_addresses[0]), port))

    def build_urls(self, port: int) -> list[str]:
        """Return the dashboard's URL at each allowed host, then at each reachable address."""
        address_origins = [_format_origin(str(address), port) for address in self.reachable_addresses]
        return list(dict.fromkeys(map(self._build_url, [*self._list_allowed_origins(port), *address_origins])))

    def build_shared_url(self, port: int) -> str | None:
        """Return the first URL that another computer can open, if there is one."""
        return next((url for url in self.build_urls(port) if not is_loopback_host(urlsplit(url).hostname)), None)

    def _list_allowed_origins(self, port: int) -> list[str]:
        return [host.origin or _format_origin(host.name, port) for host in self.allowed_hosts if not host.is_wildcard]

    def _build_url(self, origin: str) -> str:
        return origin + quote(f"/{self.base_path.strip('/')}".rstrip("/"))

    def find_free_port(self, requested_port: int | None, option_name: str = "--port") -> int:
        """Return `requested_port` if it is free or, if it is None, the first free port from `DEFAULT_PORT`.

        An InputError refers to `requested_port` as `option_name`.
        """
        if requested_port is not None and not 1 <= requested_port <= MAX_PORT:
            raise InputError(
                f"{option_name} cannot be {requested_port}; use an integer from 1 to {MAX_PORT}, "
                f"such as {DEFAULT_PORT}."
            )
        ports = range(DEFAULT_PORT, DEFAULT_PORT + _MAX_PORT_ATTEMPTS) if requested_port is None else [requested_port]
        family = socket.AF_INET if self.bind_address.version == 4 else socket.AF_INET6
        for port in ports:
            try:
                socket.create_server((str(self.bind_address), port), family=family).close()
                return port
            except PermissionError:
                # Windows reserves ranges of ports, which may include the default.
                if requested_port is not None:
                    raise InputError(
                        f"Permission to bind port {port} was denied; "
                        f"set {option_name} to an unreserved port above 1023."
                    ) from None
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise InputError(
                        f"Cannot bind --host {self.bind_address}; use one of this computer's IP addresses."
                    ) from None
        if requested_port is None:
            raise InputError(
                f"Ports {ports[0]} to {ports[-1]} are already in use or reserved; set {option_name} to another."
            )
        raise InputError(
            f"Port {requested_port} is already in use; stop the listening program, or set {option_name} to another."
        )


def parse_host_address(host: str) -> IPAddress:
    """Parse `host`, which is `localhost` or an IP address, without a DNS lookup."""
    try:
        return ip_address("127.0.0.1" if host.lower() == "localhost" else host.strip("[]"))
    except ValueError:
        raise InputError(
            f"--host cannot be {host!r}; give one of this computer's IP addresses, or 0.0.0.0 for all of them."
        ) from None


def parse_base_path(text: str) -> str:
    """Return the `--base-path` value `text` without its outer slashes."""
    if not _BASE_PATH_PATTERN.fullmatch(text.strip("/")):
        raise InputError(f"--base-path cannot be {text!r}; give a URL path of ASCII letters or digits, such as /bayes.")
    return text.strip("/")


def _format_url_host(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _format_origin(host: str, port: int) -> str:
    return f"http://{_format_url_host(host)}:{port}"
