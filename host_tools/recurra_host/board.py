"""Installs the firmware and a config on a board that runs MicroPython. Waiting labels and the summary are kept."""

import argparse
import ast
import os
import secrets
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from recurra.sources.board.links import read_key

FIRMWARE = Path(__file__).parents[2] / "firmware"
PACKAGE = "recurra_node"

# Until main.py is back, a board that loses power starts nothing, and so never a mix of two releases.
PREPARE = f"""
import os
if "main.py" in os.listdir():
    with open("main.py") as file:
        is_ours = "{PACKAGE}" in file.read()
    os.remove("main.py") if is_ours else os.rename("main.py", "main.py.before")
if "{PACKAGE}" not in os.listdir():
    os.mkdir("{PACKAGE}")
"""


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("recurra-host board", description=__doc__)
    parser.add_argument("config", type=Path, help="the board's config, such as firmware/examples/room.py")
    parser.add_argument("--port", required=True, help="the board's serial port; `mpremote devs` lists them")
    parser.add_argument("--key-file", type=Path, help="for UDP: the agent's key_file, which is made if it is missing")
    parser.add_argument("--add", type=Path, action="append", default=[], metavar="FILE", help="a driver to copy too")
    parser.add_argument("--dry-run", action="store_true", help="list what would be copied")
    args = parser.parse_args(arguments)
    files = files_to_copy(args.config, args.key_file, args.add)
    if args.dry_run:
        print(*(f"{path} -> {name}" for name, path in files.items()), sep="\n")
        return
    if args.key_file:
        ensure_key(args.key_file)
    install(args.port, files)
    print("installed; the board is restarting")


def files_to_copy(config: Path, key_file: Path | None, extras: list[Path]) -> dict[str, Path]:
    """By their names on the board, in the order of copying."""
    if not FIRMWARE.is_dir():
        raise ValueError("the firmware is not part of a wheel: run this from a checkout of Recurra")
    if uses_udp(config) and not key_file:
        raise ValueError(f"{config} names an agent, so it needs --key-file")
    files = {f"{PACKAGE}/{path.name}": path for path in sorted((FIRMWARE / PACKAGE).glob("*.py"))}
    for extra in extras:
        if not extra.is_file() or extra.name in ("config.py", "main.py"):
            raise ValueError(f"{extra} must be a file, and not named config.py or main.py")
        files[extra.name] = extra
    if key_file:
        files["board.key"] = key_file
    return files | {"config.py": config, "main.py": FIRMWARE / "main.py"}


def uses_udp(config: Path) -> bool:
    """A config imports the board's modules, so here it can only be parsed."""
    try:
        nodes = list(ast.walk(ast.parse(config.read_bytes())))
    except SyntaxError as error:
        raise ValueError(f"{config}, line {error.lineno}: {error.msg}") from None
    if not any(isinstance(node, ast.Name) and node.id == "settings" for node in nodes):
        raise ValueError(f"{config} is not a board's config: it must be Python that sets `settings`")
    return any(isinstance(node, ast.keyword) and node.arg == "agent" for node in nodes)


def ensure_key(path: Path) -> None:
    if not path.exists():
        with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            print(secrets.token_hex(32), file=file)
        print(f"made the key {path}; give it to the agent as key_file")
    read_key(str(path))


def install(port: str, files: dict[str, Path]) -> None:
    if find_spec("mpremote") is None:
        raise ValueError("it needs mpremote: pip install 'recurra[board]'")
    # `resume`, since a soft reset would stop the timer that feeds a running node's watchdog.
    command = [sys.executable, "-m", "mpremote", "connect", port, "resume", "exec", PREPARE]
    for name, path in files.items():
        command += ["+", "cp", str(path.resolve()), f":{name}"]
    if subprocess.run([*command, "+", "reset"]).returncode:
        raise OSError(f"mpremote failed on {port}; if an agent is reading that port, stop it first")
