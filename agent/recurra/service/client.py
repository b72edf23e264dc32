"""The other end of the control socket: finds an agent and asks it something."""

import json
import os
import socket
import time

from recurra.service.control import SOCKET_NAME, Message, address_of, is_listening
from recurra.service.registry import announced_folders

REPLY_SECONDS = 60.0
_STARTING_SECONDS = 10.0


class NotRunning(OSError):
    """No agent listens."""


def find_running() -> str:
    """The state folder of this user's only running agent."""
    folders = [folder for folder in announced_folders() if is_listening(os.path.join(folder, SOCKET_NAME))]
    if not folders:
        raise NotRunning("no running agent was found: start one with --state or --config, or name it with that flag")
    if len(folders) > 1:
        raise ValueError(f"several agents are running; choose one with --state: {', '.join(folders)}")
    return folders[0]


def ask(folder: str, request: Message) -> Message:
    """Ask a running agent. Its refusal raises ValueError."""
    path = os.path.join(folder, SOCKET_NAME)
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            with address_of(os.path.realpath(path)) as address:
                connection.connect(address)
            connection.settimeout(REPLY_SECONDS)
            connection.sendall(json.dumps(request).encode() + b"\n")
            with connection.makefile("rb") as replies:
                line = replies.readline()
    except (FileNotFoundError, NotADirectoryError, ConnectionRefusedError):
        raise NotRunning(f"no agent is running on {folder}") from None
    except PermissionError:
        raise OSError(f"only the owner and the group of {path} may use it") from None
    except TimeoutError:
        raise OSError(f"the agent gave no reply in {REPLY_SECONDS:.0f} seconds; is its stdout being read?") from None
    except ConnectionError:
        line = b""
    if not line.endswith(b"\n"):
        raise OSError("the agent stopped before it replied")
    reply: Message = json.loads(line)
    if "error" in reply:
        raise ValueError(reply["error"])
    return reply


def ask_or_do(folder: str, request: Message) -> Message:
    """Ask the agent or, if none is running, carry out the request on its saved state."""
    give_up = time.monotonic() + _STARTING_SECONDS
    while True:
        try:
            return ask(folder, request)
        except NotRunning:
            if (reply := _do(folder, request, last_try=time.monotonic() > give_up)) is not None:
                return reply


def _do(folder: str, request: Message, last_try: bool) -> Message | None:
    """None if the folder is held, by an agent that does not listen yet or by a replay."""
    from recurra.pipeline.settings import Settings
    from recurra.service.agent import Agent
    from recurra.service.requests import Requests
    from recurra.store.checkpoints import has_checkpoint
    from recurra.store.folder import FolderInUse

    if not has_checkpoint(folder):
        raise NotRunning(f"no agent is running on {folder}, and it holds no saved model")
    if os.stat(folder).st_uid != os.geteuid():  # files made now might be closed to the agent
        raise NotRunning(f"no agent is running on {folder}, and only the folder's owner may open it meanwhile")
    try:
        agent = Agent(folder, Settings())
    except FolderInUse:
        if last_try:
            raise
        return None
    with agent:
        return Requests(agent)(request)
