"""Prints the labelled rows that are kept, as JSON lines.

recurra labels > labelled.jsonl
recurra replay labelled.jsonl --label label --time time
"""

import os
from argparse import Namespace
from contextlib import closing, suppress

from recurra.cli.options import add_agent_flags, locate_agent
from recurra.labels.export import labelled_rows
from recurra.pipeline.encoding import to_json
from recurra.service.client import NotRunning, ask
from recurra.store.history import History
from recurra.store.journal import Journal
from recurra.support.display import counted
from recurra.support.log import say

add_arguments = add_agent_flags


def run(args: Namespace) -> None:
    folder = locate_agent(args)
    os.listdir(folder)  # a folder that is missing or closed must not pass for an empty one
    with suppress(NotRunning):
        ask(folder, {"command": "flush"})
    count = 0
    with closing(History(folder, owner=False)) as history, closing(Journal(folder, owner=False)) as journal:
        for row in labelled_rows(history, journal):
            print(to_json(row))
            count += 1
    say(counted(count, "labelled row"))
