"""The state folder and its lock: one agent a folder."""

import fcntl
import os
import stat
import time

from recurra.support.log import explain

# What a room's sensors say is private: the owner may write, and the group may read.
FOLDER_MODE = 0o750
FILE_MODE = 0o640


class FolderInUse(OSError):
    """Another process holds the state folder."""


class StateFolder:
    """Holds the folder until closed. The kernel drops the lock with the process, so none is ever left stale."""

    def __init__(self, path: str, patience: float = 1.0) -> None:
        self.path = os.path.abspath(path)
        try:
            os.makedirs(self.path, FOLDER_MODE, exist_ok=True)
        except FileExistsError:
            raise OSError(f"the state folder {path} is a file") from None
        except OSError as error:
            raise OSError(f"cannot make the state folder: {explain(error)}") from None
        if not os.access(self.path, os.R_OK | os.W_OK | os.X_OK):
            raise OSError(f"the state folder {path} is not writable by this user")
        self._descriptor = os.open(self.path, os.O_RDONLY | os.O_DIRECTORY)
        # A command such as `recurra concepts` holds an idle folder for a moment.
        give_up = time.monotonic() + patience
        while not self._lock():
            if time.monotonic() >= give_up:
                self.close()
                raise FolderInUse(f"the state folder {path} is in use by another agent")
            time.sleep(0.05)

    def _lock(self) -> bool:
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def share_with(self, group: int) -> None:
        """Let a group into the folder, and give it the files that are made from now on."""
        try:
            os.chown(self.path, -1, group)
            os.chmod(self.path, stat.S_IMODE(os.stat(self.path).st_mode) | stat.S_ISGID | stat.S_IRGRP | stat.S_IXGRP)
        except PermissionError:
            raise OSError(f"to share {self.path} with a group, this user must own it and be in that group") from None

    def file(self, name: str) -> str:
        return os.path.join(self.path, name)

    def has(self, name: str) -> bool:
        return os.path.exists(self.file(name))

    def remove(self, name: str) -> None:
        if self.has(name):
            os.remove(self.file(name))

    def sync(self) -> None:
        """Make new names, renames and removals survive a power cut."""
        os.fsync(self._descriptor)

    def close(self) -> None:
        os.close(self._descriptor)


def touch(path: str) -> None:
    """Make a file with the folder's permissions, unless it is there."""
    if not os.path.exists(path):
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT, FILE_MODE))


def set_aside(path: str) -> str:
    """Rename a damaged file, out of harm's way, and return its new name."""
    os.replace(path, path + ".damaged")
    return os.path.basename(path) + ".damaged"
