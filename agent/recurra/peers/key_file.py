"""The fleet key on disk: 32 random bytes, in hexadecimal. No message quotes the file, or its name in the config."""

import os
import stat

from recurra.config import ConfigError
from recurra.support.log import warn

KEY_BYTES = 32
_MAX_FILE_BYTES = 1024


def write_new_key(path: str) -> None:
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise OSError(f"{path} exists, and was left as it is: a fleet may depend on it") from None
    with open(descriptor, "w") as file:
        print(os.urandom(KEY_BYTES).hex(), file=file, flush=True)
        os.fsync(descriptor)


def read_key(path: str) -> bytes:
    try:
        with open(path, encoding="utf-8-sig") as file:
            key = bytes.fromhex(file.read(_MAX_FILE_BYTES))
            mode = os.fstat(file.fileno()).st_mode
    except OSError as error:
        raise ConfigError(f"cannot be read: {error.strerror}", "peers", "key_file") from None
    except ValueError:
        key = b""
    if len(key) != KEY_BYTES:
        raise ConfigError("does not hold a fleet key; `recurra keygen` makes one", "peers", "key_file")
    if mode & stat.S_IROTH:
        warn("key", "every user of this device can read the fleet key's file; close it with chmod o-r")
    return key
