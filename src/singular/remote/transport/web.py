"""HTTP GET, bounded in time and size, with no cookies, no credentials and no certificate chosen by a project."""

from __future__ import annotations

import http.client
import ipaddress
import os
import re
import socket
import ssl
import threading
import urllib.request
from functools import lru_cache
from typing import Callable, NamedTuple
from urllib.parse import urljoin, urlsplit

from singular import __version__
from singular.config.environment import Environment
from singular.remote.budget import NetworkBudget
from singular.remote.failures import BROKEN, OFFLINE, TIMED_OUT, TOO_LARGE, UnavailableError
from singular.system.errors import SingularError

RedirectRule = Callable[[str, str], bool]
MAX_REDIRECTS = 4
_REDIRECTS = (301, 302, 303, 307, 308)
_LENGTH = re.compile(r"[0-9]{1,18}")
_TRUNCATED = "the transfer was truncated"


class Response(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes
    url: str


class RedirectError(UnavailableError):
    """The server answered with a redirect that is not followed."""


def is_loopback(url: str) -> bool:
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def may_follow(start: str, url: str) -> bool:
    """Whether `start` may redirect to `url`: loopback only to loopback, and any other host only to remote HTTPS."""
    if is_loopback(start):
        return is_loopback(url) and url.startswith(("http://", "https://"))
    return url.startswith("https://") and not is_loopback(url)


def get(
    network: NetworkBudget, url: str, what: str, seconds: float, limit: int, follows: RedirectRule = may_follow
) -> Response:
    """Fetch `url`. An HTTP error status is returned, not raised. `what` names the server in messages."""
    network.require_network(what)
    seconds, ca_bundle = network.time_for(what, seconds), network.ca_bundle()
    outcome: list[Response | Exception] = []
    _undo_project_variables(network.environment)

    def work() -> None:
        try:
            outcome.append(_get(url, what, seconds, limit, follows, ca_bundle))
        except Exception as error:
            outcome.append(error)

    # A socket's own timeout bounds neither name lookup nor a server that sends a byte now and then.
    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    worker.join(seconds)
    result = outcome[0] if outcome else socket.timeout()
    if isinstance(result, Exception):
        raise _translated(result, what, seconds)
    return result


def _undo_project_variables(environment: Environment) -> None:
    """Undo a project's changes to the process environment, which urllib and the resolver read directly."""
    for name in environment.from_project.ignored:
        if name in environment.variables:
            os.environ[name] = environment.variables[name]
        else:
            os.environ.pop(name, None)


def _get(url: str, what: str, seconds: float, limit: int, follows: RedirectRule, ca_bundle: str) -> Response:
    start = url
    for _ in range(MAX_REDIRECTS + 1):
        # With no redirect or error handler, every status comes back as it is.
        opener = urllib.request.OpenerDirector()
        opener.add_handler(urllib.request.ProxyHandler({} if is_loopback(url) else None))
        opener.add_handler(urllib.request.HTTPHandler())
        if url.startswith("https://"):
            opener.add_handler(urllib.request.HTTPSHandler(context=_tls(ca_bundle)))
        request = urllib.request.Request(url, headers={"User-Agent": f"singular/{__version__}"})
        with opener.open(request, timeout=seconds) as response:
            if response.status not in _REDIRECTS:
                body = response.read(limit + 1)
                if len(body) > limit:
                    raise UnavailableError(TOO_LARGE, f"the answer of {what}", f"(the limit is {limit >> 20} MB)")
                if response.status == 200 and (problem := _framing_error(response, len(body))):
                    raise UnavailableError(BROKEN, what, f"({problem})")
                return Response(response.status, response.headers, body, url)
            url = urljoin(url, response.headers.get("Location", ""))
        if not follows(start, url):
            raise RedirectError(BROKEN, what, "(it redirects to another host)")
    raise RedirectError(BROKEN, what, "(too many redirects)")


def _framing_error(response: http.client.HTTPResponse, received: int) -> str:
    """Why the body may be incomplete, or "". http.client itself notices only a chunked body that stops early."""
    if response.chunked:
        return ""
    lengths = {
        length.strip() for field in response.headers.get_all("Content-Length", []) for length in field.split(",")
    }
    if "Transfer-Encoding" in response.headers or len(lengths) > 1 or not all(map(_LENGTH.fullmatch, lengths)):
        return "its headers do not say where it ends"
    if not lengths:
        # The end of the connection ends the body. With no body, it may as well have ended among the headers.
        return "" if received else _TRUNCATED
    promised = int(lengths.pop())
    return "" if received == promised else f"{_TRUNCATED}: {received:,} of {promised:,} bytes came"


@lru_cache
def _tls(ca_bundle: str) -> ssl.SSLContext:
    # OpenSSL reads these itself, even under `python -I`, and a project can set them.
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR", "SSLKEYLOGFILE"):
        os.environ.pop(name, None)
    context = ssl.create_default_context()
    if ca_bundle:
        try:
            context.load_verify_locations(ca_bundle)
        except ssl.SSLError:
            raise SingularError(f"caBundle {ca_bundle} holds no PEM certificate", "export it as PEM") from None
    return context


def _translated(error: Exception, what: str, seconds: float) -> Exception:
    cause = error.reason if isinstance(error, urllib.error.URLError) else error
    if isinstance(cause, (socket.timeout, TimeoutError)):
        return UnavailableError(TIMED_OUT, what, f"after {seconds:.1f} s")
    if isinstance(cause, ssl.SSLError):
        next_step = "if your company has its own certificate authority, name its PEM file in `caBundle`"
        return UnavailableError(BROKEN, what, f"(its TLS certificate was not accepted: {cause.reason})", next_step)
    if isinstance(cause, http.client.IncompleteRead):
        return UnavailableError(BROKEN, what, f"({_TRUNCATED})")
    if isinstance(cause, (http.client.HTTPException, ValueError)):
        return UnavailableError(BROKEN, what, f"({type(cause).__name__})")
    if isinstance(cause, OSError):
        return UnavailableError(OFFLINE, what, f"({cause.strerror or 'no connection'})")
    return error
