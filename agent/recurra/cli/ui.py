"""Serves a page for labelling from a phone, and prints its address. The address holds a token: keep it private.

recurra ui                          for this machine only
recurra ui --listen 0.0.0.0:8737    for the local network
"""

import os
import re
import secrets
import signal
import socket
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress

from recurra.cli.options import add_agent_flags, locate_agent
from recurra.support.log import explain, say
from recurra.ui.server import PageServer

DEFAULT_ADDRESS = "127.0.0.1:8737"
TOKEN_FILE = "page-token"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--listen", metavar="HOST:PORT", type=_address, default=DEFAULT_ADDRESS, help=f"(default: {DEFAULT_ADDRESS})"
    )
    parser.add_argument("--token-file", metavar="FILE", help=f"made if missing (default: {TOKEN_FILE} in the state)")
    add_agent_flags(parser)


def run(args: Namespace) -> None:
    folder = os.path.abspath(locate_agent(args))
    if not os.path.isdir(folder):
        raise ValueError(f"there is no state folder {folder}; start the agent first")
    token_file = args.token_file or os.path.join(folder, TOKEN_FILE)
    token, (host, port) = _token(token_file), args.listen
    try:
        server = PageServer(host, port, folder, token)
    except OSError as error:
        raise OSError(f"cannot listen on {host}:{port}: {explain(error)}; --listen names another address") from None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with server, suppress(KeyboardInterrupt):
        bound, port = server.socket.getsockname()[:2]
        if not (bound.startswith("127.") or bound == "::1"):
            say("the page is not encrypted: whoever can watch this network can read its token")
        name = socket.gethostname() if bound in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        in_journal = "JOURNAL_STREAM" in os.environ and not os.isatty(1)  # which other people may read
        print(f"http://{name}:{port}/?token={f'(see {token_file})' if in_journal else token}", flush=True)
        server.serve_forever(poll_interval=3600)


def _token(path: str) -> str:
    """It outlasts a restart, so that a phone's bookmark goes on working."""
    try:
        with open(path, "a+", errors="replace", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.seek(0)
            if not (token := file.read(256).strip()):
                print(token := secrets.token_urlsafe(24), file=file)
    except OSError as error:
        raise OSError(f"{explain(error)}; --token-file names another place for the token") from None
    if not re.fullmatch(r"[\w-]{16,128}", token, re.ASCII):
        raise ValueError(f"{path} must hold 16 to 128 letters, digits, - or _; remove it to get a new token")
    return token


def _address(text: str) -> tuple[str, int]:
    match = re.fullmatch(r"(?:(?:\[([\da-f:.]+)\]|([\w.-]{1,63}))?:)?(\d{1,5})", text, re.ASCII | re.IGNORECASE)
    if not match or int(match[3]) > 65535:
        raise ArgumentTypeError(f"{text!r} is not an address such as {DEFAULT_ADDRESS}")
    return match[1] or match[2] or "127.0.0.1", int(match[3])
