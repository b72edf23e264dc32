"""Serves the page. Every request carries the token itself: there is no cookie for another site to ride on."""

import hmac
import socket
import socketserver
import sys
import threading
import time
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qsl, urlencode

from recurra.service.client import ask
from recurra.support.log import explain, warn
from recurra.ui import page
from recurra.ui.actions import carry_out
from recurra.ui.overview import fetch_overview
from recurra.ui.timeline import LONGEST_SPAN

MAX_BODY_BYTES = 8192
MAX_CONNECTIONS = 32
MAX_FIELDS = 16


class Refusal(Exception):
    """Its arguments are an HTTP status and the reason."""


class PageServer(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = MAX_CONNECTIONS

    def __init__(self, host: str, port: int, folder: str, token: str) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.folder = folder
        self.token = token
        self._places = threading.BoundedSemaphore(MAX_CONNECTIONS)
        super().__init__((host, port), _Handler)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._places.acquire(blocking=False)

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            with suppress(ConnectionError):
                super().finish_request(request, client_address)
        finally:
            self._places.release()

    def handle_error(self, request: Any, client_address: Any) -> None:
        warn("page", f"a request failed: {sys.exception()!r}")


class _Handler(BaseHTTPRequestHandler):
    server: PageServer
    timeout = 10

    def do_GET(self) -> None:
        try:
            path, fields = self._admitted()
            if path not in ("/", "/live"):
                raise Refusal(HTTPStatus.NOT_FOUND, "There is no such page.")
        except Refusal as refusal:
            self._send(*refusal.args)
            return
        view = page.View(self.server.token, fields, time.time())
        try:
            overview = fetch_overview(self.server.folder, ask, view.now - LONGEST_SPAN)
        except (OSError, ValueError) as error:
            view = view._replace(trouble=explain(error))
            overview = None
        self._send(HTTPStatus.OK, (page.whole if path == "/" else page.live_parts)(view, overview), "text/html")

    def do_POST(self) -> None:
        try:
            _, fields = self._admitted()
        except Refusal as refusal:
            self._send(*refusal.args)
            return
        try:
            outcome = {"done": carry_out(self.server.folder, fields)}
        except (OSError, ValueError) as error:
            outcome = {"failed": explain(error)[:300]}
        # Sent on to a plain page, so that reloading it does not give the label again.
        query = urlencode({"token": self.server.token, "minutes": fields.get("minutes", "")[:20], **outcome})
        self._send(HTTPStatus.SEE_OTHER, "", location=f"./?{query}")

    def log_message(self, format: str, *args: Any) -> None:
        """Addresses hold the token, so none is logged."""

    def _admitted(self) -> tuple[str, dict[str, str]]:
        path, _, query = self.path.partition("?")
        try:
            fields = dict(parse_qsl(f"{query}&{self._body()}", errors="strict", max_num_fields=MAX_FIELDS))
        except ValueError:
            raise Refusal(HTTPStatus.BAD_REQUEST, "The request is not a form in UTF-8.") from None
        if self._is_cross_site():
            raise Refusal(HTTPStatus.FORBIDDEN, "Requests from other sites are refused.")
        if not hmac.compare_digest(fields.get("token", "").encode(), self.server.token.encode()):
            raise Refusal(HTTPStatus.FORBIDDEN, "The token is missing or wrong. `recurra ui` prints the whole address.")
        return path, fields

    def _body(self) -> str:
        length = int(self.headers.get("Content-Length", 0))
        if not 0 <= length <= MAX_BODY_BYTES:
            raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"A request may have at most {MAX_BODY_BYTES} bytes.")
        if len(body := self.rfile.read(length)) < length:  # half a label is another label
            raise Refusal(HTTPStatus.BAD_REQUEST, "The request is cut short.")
        return body.decode()

    def _is_cross_site(self) -> bool:
        """Following a link to the page is the one thing that another site may cause."""
        origin, site = self.headers.get("Origin"), self.headers.get("Sec-Fetch-Site")
        if site is None:  # browsers send it only to loopback and over HTTPS
            return origin is not None and origin.partition("://")[2] != self.headers.get("Host")
        is_link = self.command == "GET" and self.headers.get("Sec-Fetch-Dest") == "document"
        return site not in ("same-origin", "none") and not is_link

    def _send(self, status: HTTPStatus, text: str, kind: str = "text/plain", location: str | None = None) -> None:
        body = text.encode()
        self.send_response_only(status)
        headers = {
            "Content-Type": f"{kind}; charset=utf-8",
            "Content-Length": str(len(body)),
            "Content-Security-Policy": page.POLICY,
            "Cache-Control": "no-store",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            **({"Location": location} if location else {}),
        }
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
