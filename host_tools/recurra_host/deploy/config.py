"""A config as it is shipped: the file, the files beside it that it names, and the extras that it needs.

The agent's own checks run on the device, in the version that will use it.
"""

import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from recurra_host.deploy.device.machine import DeployError, Json

_DEVICE_PATHS = ("path", "port", "root", "socket")
_USERS_NAMES = ("fields", "costs")  # tables whose keys the user chooses


class Shipment(NamedTuple):
    name: str
    files: dict[str, bytes]
    executable: dict[str, bool]
    uses: set[str]  # its tables and its types of source; an extra has the name of what needs it
    names_state: bool


def read_shipment(path: Path) -> Shipment:
    try:
        config = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        sources = [dict(source) for source in config.get("sources", {}).values()]
        name = re.sub(r"[^\w.-]|^-", "_", path.name, flags=re.ASCII)
        originals = {name: path} | {each: path.parent / each for each in _companions(config)}
        files = {each: original.read_bytes() for each, original in originals.items()}
    except OSError as error:
        raise DeployError(f"{error.filename}: {error.strerror}") from None
    except (AttributeError, TypeError):
        raise DeployError(f"{path}: each source must be a table, [sources.NAME]") from None
    except (ValueError, RecursionError) as error:
        raise DeployError(f"{path}: {error}") from None
    types = {str(source.get("type")) for source in sources}
    if not types or "stdin" in types:
        raise DeployError(f"{path}: a service has no stdin, so it needs a [sources.NAME] of another type")
    serial = {"serial" for source in sources if isinstance(source.get("port"), str)}
    executable = {each: each != name and os.access(original, os.X_OK) for each, original in originals.items()}
    return Shipment(name, files, executable, set(config) | types | serial, "state" in config)


def _companions(config: Json) -> Iterator[str]:
    """A relative path names a file beside the config, which goes with it. Any other is the device's."""
    for key, value in _settings(config):
        if key == "command" and isinstance(value, list) and value and "/" in str(value[0]):
            value = value[0]
        elif not (key.endswith("_file") or key in _DEVICE_PATHS):
            continue
        if not isinstance(value, str) or value.startswith(("/", "~")):
            continue
        if key in _DEVICE_PATHS:
            raise ValueError(f"{key} = {value!r} must be an absolute path on the device")
        if ".." in Path(value).parts:
            raise ValueError(f"{value!r} must be within the config's folder, or an absolute path on the device")
        yield Path(value).as_posix()


def _settings(table: Json) -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if not isinstance(value, dict):
            yield key, value
        elif key not in _USERS_NAMES:
            yield from _settings(value)
