"""Classifies a live stream. With no config: JSON lines on stdin, answers on stdout.

in   {"id": 17, "co2": 612, "door": "open"}       a row; the id is optional
out  {"id": 17, "prediction": "occupied", "confidence": 0.93, "concept": 2}
in   {"id": 17, "label": "empty"}                 its label, any time later
in   {"co2": 640, "label": "empty"}               predicted first, then learned
"""

import os
from argparse import ArgumentParser, Namespace

from recurra.cli.options import add_model_flags, model_settings, state_folder
from recurra.log import say
from recurra.service.heap import keep_small
from recurra.service.running import run_on_stdio


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE", help="a TOML file of sources, outputs and strategy")
    add_model_flags(parser)


def run(args: Namespace) -> None:
    keep_small()
    if args.config is None:
        if os.isatty(0):
            say('type JSON lines such as {"co2": 612, "label": "empty"}; Ctrl-D ends')
        run_on_stdio(model_settings(args), args.state)
        return
    from recurra.config import load_config
    from recurra.service.device import run_device

    config = load_config(args.config)
    config.state = os.path.abspath(args.state or state_folder(config, args.config))
    run_device(config, model_settings(args, config), config.state)
