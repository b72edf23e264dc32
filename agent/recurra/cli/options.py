"""The flags that several commands share."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from recurra.pipeline.settings import Settings

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from recurra.config import Config

MODEL_FLAGS = ("context", "text", "ignore", "time", "budget", "learner", "seed", "state")


def add_model_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(
        "model", 'With a saved state, what is not given stays as it was saved; "" clears a list of names.'
    )
    names: dict[str, Any] = {"action": "append", "metavar": "NAME"}
    group.add_argument("--context", **names, help="a field that tells situations apart, such as a place; repeatable")
    group.add_argument("--text", **names, help="a field of free text, read as its words; repeatable")
    group.add_argument("--ignore", **names, help="a field to leave out; repeatable")
    group.add_argument("--time", metavar="NAME", help="the field with a row's time; its hour and weekday are context")
    group.add_argument("--budget", metavar="SIZE", help="the memory for all that is learned (default: 2MiB)")
    group.add_argument(
        "--learner", metavar="NAME", help="mrec (the default), nb, tree, cvfdt, dwm, mrec-nb or mrec-tree"
    )
    group.add_argument("--seed", metavar="N", type=int, help="the seed of every random choice (default: 0)")
    group.add_argument("--state", metavar="FOLDER", help="keep the model here, and continue from it")


def model_settings(args: Namespace, config: Config | None = None) -> Settings:
    """The flags, and under them the config."""
    context, text, ignore = (
        None if names is None else [name.strip() for name in names if name.strip()]
        for names in (args.context, args.text, args.ignore)
    )
    settings = Settings(args.budget, args.learner, args.seed, context, text, ignore, args.time and args.time.strip())
    return settings if config is None else settings.over(config_settings(config))


def config_settings(config: Config) -> Settings:
    names = config.context, config.text, config.ignore
    return Settings(config.budget, config.learner, config.seed, *names, config.time or "", config.time_context)


def state_folder(config: Config, config_path: str) -> str:
    """An agent with a config always keeps its state: if not told where, then beside the file."""
    return config.state or os.path.splitext(os.path.abspath(config_path))[0] + ".state"


def add_agent_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(
        "which agent", "Without these: the folder in $RECURRA_STATE, or else this user's one running agent."
    )
    group.add_argument("--state", metavar="FOLDER", help="its state folder")
    group.add_argument("--config", metavar="FILE", help="its config")


def locate_agent(args: Namespace) -> str:
    """The state folder of the agent that a command is meant for."""
    from recurra.service.client import find_running

    if args.config and not args.state:
        from recurra.config import load_config

        return state_folder(load_config(args.config), args.config)
    return args.state or os.environ.get("RECURRA_STATE") or find_running()
