"""Classifies a live stream. With no config: JSON lines on stdin, answers on stdout.

in   {"id": 17, "co2": 612, "door": "open"}       a row; the id is optional
out  {"id": 17, "prediction": "occupied", "confidence": 0.93, "concept": 2}
in   {"id": 17, "label": "empty"}                 its label, any time later
in   {"co2": 640, "label": "empty"}               predicted first, then learned
"""

from __future__ import annotations

import gc
import os
import re
import sys
from types import SimpleNamespace
from typing import TYPE_CHECKING

from recurra.cli.options import MODEL_FLAGS, add_model_flags, model_settings, state_folder
from recurra.service.heap import keep_small
from recurra.service.running import run_on_stdio
from recurra.support.log import say

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE", help="a TOML file of sources, outputs and strategy")
    add_model_flags(parser)


def plain_arguments(words: list[str]) -> SimpleNamespace | None:
    """The usual start names only a config or a state, and need not wait for argparse. None leaves it to argparse."""
    given = dict(zip(words[::2], words[1::2], strict=False))
    if 2 * len(given) != len(words) or given.keys() - {"--config", "--state"}:
        return None
    if any(value.startswith("-") for value in given.values()):
        return None
    return SimpleNamespace(**{name: given.get(f"--{name}") for name in ("config", *MODEL_FLAGS)})


def run(args: Namespace) -> None:
    keep_small()
    if args.config is None:
        if os.isatty(0):
            say('type JSON lines such as {"co2": 612, "label": "empty"}; Ctrl-D ends')
        if args.state and "argparse" in sys.modules:
            _unload_parsers()
        run_on_stdio(model_settings(args), args.state)
        return
    from recurra.config import load_config

    config = load_config(args.config)
    config.state = os.path.abspath(args.state or state_folder(config, args.config))
    _unload_parsers()
    from recurra.device.wiring import run_device

    run_device(config, model_settings(args, config), config.state)


def _unload_parsers() -> None:
    """The flags and the config are read once. The modules that are imported next can have their parsers' memory."""
    for name in list(sys.modules):
        if name.partition(".")[0] in ("argparse", "gettext", "locale", "tomllib", "string"):
            del sys.modules[name]
    re.purge()
    gc.collect()
