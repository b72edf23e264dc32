"""Where this user's running agents leave word, so that `recurra status` and its kin need no flag."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress


def _registry() -> str:
    # Not XDG_RUNTIME_DIR: a service or a cron job does not see the same one as a login.
    return os.path.join(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"), "recurra", "running")


@contextmanager
def announced(folder: str) -> Iterator[None]:
    """Link to a state folder for the time being. An agent with no home to write to is still found by a flag."""
    link = os.path.join(_registry(), f"{zlib.crc32(os.fsencode(folder)):08x}")
    with suppress(OSError):
        os.makedirs(_registry(), 0o700, exist_ok=True)
        os.symlink(folder, link)
    try:
        yield
    finally:
        with suppress(OSError):
            os.remove(link)


def announced_folders() -> list[str]:
    """A killed agent leaves its link behind, so some of these may be idle. Links to nowhere are removed."""
    folders = []
    # The `recurra` command that deploy.sh installs sets this: its agents run as another user.
    with suppress(OSError, KeyError):
        folders += [entry.path for entry in os.scandir(os.environ["RECURRA_DEPLOYED"])]
    with suppress(OSError):
        for link in os.scandir(_registry()):
            with suppress(OSError):
                if link.is_dir():
                    folders.append(os.readlink(link))
                else:
                    os.remove(link)
    return sorted(set(folders))
