"""The text that the launcher prints before it serves the dashboard."""

import io
import sys

import segno

from nbcore.cli.access_policy import AccessPolicy
from nbcore.cli.server_address import ServerAddress


def format_startup_message(address: ServerAddress, port: int, policy: AccessPolicy, file_name: str | None) -> str:
    """Return the URLs, a QR code for visitors, and who can access the dashboard and the startup file `file_name`."""
    lines = ["Naive Bayes Explainer is at", *(f"  {policy.add_token(url)}" for url in address.build_urls(port))]
    if shared_url := address.build_shared_url(port):
        lines += [format_qr_code(policy.add_token(shared_url)), "The last slide of Present shows this QR code too."]
    if not address.is_exposed:
        lines.append("Only this computer can reach it. To serve a room, add --host ADDRESS.")
    else:
        if policy.token:
            lines.append("Anyone who has the token in the URL can use it. Add --public to need no token.")
        else:
            lines.append("Anyone who can reach that address can use it, with no password.")
        if not (shared_url or "").startswith("https:"):
            lines.append("There is no encryption, so use a network that you trust.")
        if address.bind_address.is_loopback and not any(host.origin for host in address.allowed_hosts):
            lines.append("To print a proxy's own scheme and port, give its URL: --allowed-host https://NAME.")
        lines.append("Each visitor's own uploads stay in their own session.")
    if file_name:
        lines.append(f"Everyone who connects can see and download every row of {file_name}.")
    return "\n".join([*lines, "Press Ctrl+C to stop."])


def format_qr_code(url: str) -> str:
    """Return `url` as a QR code of block characters, or an empty string if stdout's encoding has none."""
    buffer = io.StringIO()
    segno.make_qr(url).terminal(buffer, compact=True)
    text = buffer.getvalue().rstrip("\n")
    try:
        text.encode(sys.stdout.encoding or "utf-8")
    except UnicodeEncodeError:
        return ""
    # The characters draw the light modules, which a terminal with a light background would invert.
    return "\n".join(f"\x1b[97;40m{line}\x1b[0m" for line in text.split("\n")) if sys.stdout.isatty() else text
