"""ASGI middleware that checks the host name and the access token of every request, and explains a refusal."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from http import HTTPStatus
from urllib.parse import quote, urlencode

from markupsafe import Markup
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit import config
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

from nbcore.cli.access_policy import TOKEN_PARAMETER, AccessPolicy, is_loopback_host
from nbcore.environment import ACCESS_TOKEN_ENV_VAR, PUBLIC_ENV_VAR
from nbcore.formatting.strings import quote_text

_HEALTH_PATH = "/_stcore/health"
_RESPONSE_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'",
}
_REFUSAL_PAGE = Markup("""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
  html {{ color-scheme: light dark; font: 1.15rem/1.5 system-ui, sans-serif; }}
  main {{ max-width: 36rem; margin: 15vh auto 0; padding: 0 1rem; overflow-wrap: anywhere; }}
  h1 {{ font-size: 1.7rem; line-height: 1.2; }}
  form {{ display: flex; flex-wrap: wrap; gap: .6rem; }}
  label {{ width: 100%; font-weight: 600; }}
  input, button {{ padding: .5rem .9rem; border: 1px solid gray; border-radius: .6rem; font: inherit; }}
  input {{ flex: 1; min-width: 0; }}
  button {{ border: 0; background: #5145cd; color: white; cursor: pointer; }}
</style>
<main><h1>{title}</h1><p>{reason}</p>{form}</main>
</html>""")
_TOKEN_FORM = Markup(
    '<form>{hidden_inputs}<label for="token">Access token</label>'
    '<input id="token" name="{name}" required autocomplete="off" autocapitalize="none" spellcheck="false">'
    "<button>Open</button></form>"
)


@cache
def get_access_policy() -> AccessPolicy:
    """Return this server's policy. It follows Streamlit's options, so that `streamlit run` is guarded too."""
    # Without `server.allowedHosts`, Streamlit accepts every host name.
    allowed_hosts = config.get_option("server.allowedHosts") or ["*"]
    return AccessPolicy.from_hosts([config.get_option("server.address"), *allowed_hosts])


@asynccontextmanager
async def announce_access_token(_: object) -> AsyncIterator[None]:
    """A lifespan handler that prints the token if the server generated it, as under `streamlit run`."""
    policy = get_access_policy()
    if policy.token and not os.environ.get(ACCESS_TOKEN_ENV_VAR):
        print(
            f"Visitors need an access token: add {policy.add_token('')} to the URL.",
            f"Set {PUBLIC_ENV_VAR}=1 to serve without one.",
            flush=True,
        )
    yield


class AccessMiddleware:
    """Passes a request or WebSocket on to `app` only if `get_access_policy` admits it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler = self._app
        if scope["type"] != "lifespan" and (response := _intercept_request(HTTPConnection(scope))):
            handler = response if scope["type"] == "http" else WebSocketClose()
        await handler(scope, receive, send)


def _intercept_request(request: HTTPConnection) -> Response | None:
    """Return a refusal or a redirect, or None if the app should handle `request`."""
    policy = get_access_policy()
    if (host := _find_refused_host(request)) is not None:
        return _build_refusal(
            request,
            HTTPStatus.FORBIDDEN,
            "This host name is not allowed",
            f"The dashboard was not started for {quote_text(host)}. Use the link that it printed, or ask whoever "
            "runs it to add that name with --allowed-host (for streamlit run, --server.allowedHosts).",
        )
    if policy.token:
        query_token = request.query_params.get(TOKEN_PARAMETER)
        if not policy.is_token_valid((query_token or "").strip()) and not policy.is_token_valid(
            request.cookies.get(_get_cookie_name(), "")
        ):
            return _build_token_refusal(request)
        # A script that sends the token in the URL may keep no cookies, so only a browser is redirected.
        if query_token is not None and _accepts_html(request):
            return _build_sign_in_redirect(request, policy.token)
    # Uvicorn takes `client` from X-Forwarded-For if a proxy on this computer sends it.
    elif not policy.is_public and request.client and not is_loopback_host(request.client.host):
        return _build_refusal(
            request,
            HTTPStatus.FORBIDDEN,
            "This dashboard is private",
            "It was started for use on its own computer only. To serve others through a proxy, whoever runs it must "
            "name the proxy with --allowed-host.",
        )
    # Starlette's redirect to the trailing slash is absolute, and would lose a proxy's scheme and port.
    return _build_redirect(request) if request.scope["path"] == _get_base_path() else None


def _find_refused_host(request: HTTPConnection) -> str | None:
    """Return the first of the Host and X-Forwarded-Host values that `server.allowedHosts` does not match."""
    # A platform's health probe addresses the container, not the public host name.
    if request.scope["path"] == _get_base_path() + _HEALTH_PATH:
        return None
    forwarded_hosts = [host.strip() for host in request.headers.get("x-forwarded-host", "").split(",") if host]
    hosts = [request.headers.get("host", ""), *forwarded_hosts[:1]]
    return next((host for host in hosts if not is_host_allowed(host)), None)


def _get_base_path() -> str:
    return f"/{config.get_option('server.baseUrlPath').strip('/')}".rstrip("/")


def _get_cookie_name() -> str:
    # Browsers send a host's cookies to all of its ports, on which other dashboards may run.
    return f"nbexplain_token_{config.get_option('server.port')}"


def _accepts_html(request: HTTPConnection) -> bool:
    return "text/html" in request.headers.get("accept", "")


def _list_other_parameters(request: HTTPConnection) -> list[tuple[str, str]]:
    return [(name, value) for name, value in request.query_params.multi_items() if name != TOKEN_PARAMETER]


def _build_redirect(request: HTTPConnection) -> Response:
    """Redirect to the same page without the token. The location is relative, so it holds behind any proxy."""
    path = request.scope["path"]
    location = f"./{quote(path.rpartition('/')[2])}{'/' if path == _get_base_path() else ''}"
    query = urlencode(_list_other_parameters(request))
    return RedirectResponse(f"{location}?{query}" if query else location, HTTPStatus.SEE_OTHER, _RESPONSE_HEADERS)


def _build_sign_in_redirect(request: HTTPConnection, token: str) -> Response:
    response = _build_redirect(request)
    is_https = "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))
    path = quote(_get_base_path() or "/")
    response.set_cookie(_get_cookie_name(), token, path=path, secure=is_https, httponly=True, samesite="lax")
    return response


def _build_token_refusal(request: HTTPConnection) -> Response:
    if TOKEN_PARAMETER in request.query_params or _get_cookie_name() in request.cookies:
        title = "That access token is wrong or out of date"
        reason = "The token changes when the dashboard restarts. Ask whoever runs it for the current link or QR code."
    else:
        title = "This dashboard needs an access token"
        reason = "Ask whoever runs it for the full link or the QR code. Your browser must accept this site’s cookies."
    # The form keeps the settings of a shared link.
    hidden_inputs = Markup().join(
        Markup('<input type="hidden" name="{}" value="{}">').format(*item) for item in _list_other_parameters(request)
    )
    form = _TOKEN_FORM.format(hidden_inputs=hidden_inputs, name=TOKEN_PARAMETER)
    return _build_refusal(request, HTTPStatus.UNAUTHORIZED, title, reason, form)


def _build_refusal(request: HTTPConnection, status: int, title: str, reason: str, form: str = "") -> Response:
    if _accepts_html(request):
        return HTMLResponse(_REFUSAL_PAGE.format(title=title, reason=reason, form=form), status, _RESPONSE_HEADERS)
    return PlainTextResponse(f"{title}. {reason}\n", status, _RESPONSE_HEADERS)
