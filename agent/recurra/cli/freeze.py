"""Stops learning, over restarts too, until `recurra unfreeze`. Predicting goes on.

Labels in the stream are scored but not learned. Those from `recurra label` are kept, and learned on unfreezing.
"""

from argparse import Namespace

from recurra.cli.options import add_agent_flags, locate_agent
from recurra.service.client import ask_or_do

add_arguments = add_agent_flags


def run(args: Namespace) -> None:
    ask_or_do(locate_agent(args), {"command": "freeze"})
    print("learning is frozen")
