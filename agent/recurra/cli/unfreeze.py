"""Resumes learning after `recurra freeze`."""

from argparse import Namespace

from recurra.cli.options import add_agent_flags, locate_agent
from recurra.service.client import ask_or_do

add_arguments = add_agent_flags


def run(args: Namespace) -> None:
    ask_or_do(locate_agent(args), {"command": "unfreeze"})
    print("learning is on")
