"""Installs or upgrades an agent as a service, and waits until it is healthy. If it is not, the old one comes back."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from getpass import getpass
from pathlib import Path

from recurra_host.deploy.config import Shipment, read_shipment
from recurra_host.deploy.device.machine import DeployError, Json
from recurra_host.deploy.link import Link, add_link_flags, device_code, links
from recurra_host.deploy.software import choose_supply, gather
from recurra_host.wheels.project import BuildError, digest, read_project

PASSWORD_VARIABLE = "RECURRA_SUDO_PASSWORD"
PASSWORD_TRIES = 3
MAX_NAME = 40


def main(argv: list[str]) -> None:
    args = _parse(argv)
    password = os.environ.pop(PASSWORD_VARIABLE, None)  # no program that is started from here needs it
    failed = []
    try:
        shipment = None if args.uninstall else read_shipment(args.config)
        with links(args, shared=True) as targets:
            for link in targets:
                try:
                    facts = link.ask({"action": "facts"}, quiet=True)
                    link.say(f"{facts['platform']}, Python {facts['python']}, {facts['init']}")
                    _become_root(link, facts, password)
                    link.say(_install(link, facts, shipment, args) if shipment else _uninstall(link, args))
                except (DeployError, BuildError, OSError) as error:
                    link.say(f"FAILED: {error}")
                    failed.append(link.name)
    except DeployError as error:
        raise SystemExit(f"deploy.sh: {error}") from None
    except KeyboardInterrupt:
        raise SystemExit("deploy.sh: interrupted; run it again to see where things stand") from None
    if failed:
        raise SystemExit(f"deploy.sh: failed on {len(failed)} of {len(targets)}: {', '.join(failed)}")


def _parse(argv: list[str]) -> Namespace:
    parser = ArgumentParser("deploy.sh", description=__doc__)
    add_link_flags(parser)
    parser.add_argument("--config", type=Path, metavar="FILE", help="the agent's config")
    parser.add_argument("--name", help="the agent's name (default: the config's, without .toml)")
    parser.add_argument("--ui", action="store_true", help="also run the agent's web page, as a second service")
    parser.add_argument("--ui-listen", metavar="HOST:PORT", help="the same, on this address")
    parser.add_argument("--dry-run", action="store_true", help="say what would be done, and change nothing there")
    parser.add_argument("--uninstall", action="store_true", help="remove the agent, and keep its state")
    parser.add_argument("--purge", action="store_true", help="with --uninstall: delete all that it learned, too")
    seconds: Json = {"type": _seconds, "metavar": "SECONDS"}
    parser.add_argument("--timeout", **seconds, default=180, help="for the agent's first answer (default: 180)")
    parser.add_argument("--settle", **seconds, default=10, help="it must then stay up this long (default: 10)")
    args = parser.parse_intermixed_args(argv)
    if not (args.hosts or args.local):
        parser.error("name a host, or give --local")
    if not (args.config or args.uninstall):
        parser.error("--config is required")
    if args.purge and not args.uninstall:
        parser.error("--purge needs --uninstall")
    if args.ui_listen and not re.fullmatch(r"[\w.:\[\]-]+:\d+", args.ui_listen, re.ASCII):
        parser.error("--ui-listen must look like 0.0.0.0:8080")
    if args.name is None and args.config:
        args.name = args.config.stem
    if args.name is not None and not re.fullmatch(rf"\w[\w-]{{0,{MAX_NAME - 1}}}", args.name, re.ASCII):
        parser.error(f"{args.name!r} cannot be a name: give a --name of up to {MAX_NAME} letters, digits, - and _")
    return args


def _seconds(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError("must be a whole number of seconds")
    return int(text)


def _become_root(link: Link, facts: Json, password: str | None) -> None:
    link.sudo = facts["sudo"]
    if not facts["password"]:
        return
    if password is None and not os.isatty(0):
        raise DeployError(f"sudo wants a password: run this in a terminal, or set {PASSWORD_VARIABLE}")
    for _ in range(PASSWORD_TRIES if password is None else 1):
        try:
            attempt = getpass(f"{link.name}: password for sudo: ") if password is None else password
        except EOFError:
            break
        if link.accepts(attempt):
            link.password = attempt
            return
    raise DeployError("sudo refused the password, or this user")


def _install(link: Link, facts: Json, shipment: Shipment, args: Namespace) -> str:
    ui = [f"--listen={args.ui_listen}"] if args.ui_listen else [] if args.ui else None
    supply = choose_supply(facts, shipment.uses | (set() if ui is None else {"ui"}))
    if supply.cpu and supply.packages:
        link.say(f"on 32-bit ARM these come from apt: {', '.join(supply.packages)}")
    if shipment.names_state:
        link.say("the config's `state` is not used: a deployed agent's folder goes by its name")
    software, files = gather(read_project(), facts, supply)
    if args.dry_run or software["id"] in facts["venvs"]:
        files = {}
    request = {
        "action": "install",
        "name": args.name,
        "dry_run": args.dry_run,
        "fingerprint": digest(software["id"], shipment.files, shipment.executable, ui, device_code()),
        "software": software,
        "config": shipment.name,
        "files": shipment.executable,
        "ui": ui,
        "timing": {"timeout": args.timeout, "settle": args.settle},
    }
    files |= {f"config/{path}": content for path, content in shipment.files.items()}
    return str(link.ask(request, files)["outcome"])


def _uninstall(link: Link, args: Namespace) -> str:
    request = {"action": "uninstall", "name": args.name, "purge": args.purge, "dry_run": args.dry_run}
    return str(link.ask(request)["outcome"])
