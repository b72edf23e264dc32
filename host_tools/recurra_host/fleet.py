"""One table of every deployed agent on these hosts. Exits with 1 unless all are healthy."""

import json
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor

from recurra.support.display import percent, table
from recurra_host.deploy.device.machine import DeployError, Json
from recurra_host.deploy.link import Link, add_link_flags, links

PARALLEL_HOSTS = 16
_HEADINGS = ("host", "agent", "health", "version", "concept", "strategy", "accuracy", "note")


def main(argv: list[str]) -> None:
    parser = ArgumentParser("recurra-host fleet", description=__doc__)
    parser.add_argument("action", choices=["status"])
    add_link_flags(parser)
    parser.add_argument("--json", action="store_true", help="print a JSON list, with each agent's whole status")
    args = parser.parse_intermixed_args(argv)
    if not (args.hosts or args.local):
        parser.error("name a host, or give --local")
    args.ssh_options.append("BatchMode=yes")  # many hosts cannot ask for passwords at once
    with links(args, shared=False) as targets, ThreadPoolExecutor(PARALLEL_HOSTS) as pool:
        agents = [agent for found in pool.map(_agents, targets) for agent in found]
    print(json.dumps(agents) if args.json else table([_HEADINGS, *map(_row, agents)]))
    raise SystemExit(int(any(agent["health"] != "ok" for agent in agents)))


def _agents(link: Link) -> list[Json]:
    try:
        agents = link.ask({"action": "status"}, quiet=True)["agents"]
    except (DeployError, OSError) as error:
        return [{"host": link.name, "health": "unknown", "troubles": str(error).splitlines()[-1:]}]
    if not agents:
        return [{"host": link.name, "health": "absent", "troubles": ["no agent is deployed"]}]
    return [{"host": link.name, "health": _health(agent), **agent} for agent in agents]


def _health(agent: Json) -> str:
    return "down" if not agent["status"] else "degraded" if agent["troubles"] else "ok"


def _row(agent: Json) -> list[object]:
    version = f"{agent['version']}+{agent['build'][:7]}" if "version" in agent else "-"
    facts = ["-", "-", "-"]
    if status := agent.get("status"):
        concept = status["concept_name"] or ("-" if status["concept"] is None else status["concept"])
        facts = [concept, status["strategy"]["strategy"], percent(status["recent"]["accuracy"])]
    return [agent["host"], agent.get("agent", "-"), agent["health"], version, *facts, "; ".join(agent["troubles"])]
