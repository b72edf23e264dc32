"""mDNS runs only here, in network namespaces that have no link to the machine's own network."""

import ctypes
import os
import subprocess

import pytest

from agents import eventually
from device import program
from fleets import PROBES

MDNS = "lan.mdns = true"


class Namespace:
    """It lasts as long as the process that holds it."""

    def __init__(self, stack, parent=None):
        flags = ["--net"] if parent else ["--user", "--map-root-user", "--net"]
        command = [program("unshare"), *flags, "sh", "-c", "echo; exec cat"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        holder = stack.enter_context(subprocess.Popen(command, **pipes, preexec_fn=parent and parent.enter))
        if not holder.stdout.readline():
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("this user may not make namespaces")
        self.pid = holder.pid
        self._setns = ctypes.CDLL(None).setns

    def enter(self):
        """For `preexec_fn`: if it fails, the program is never started."""
        for kind in "user", "net":
            if self._setns(os.open(f"/proc/{self.pid}/ns/{kind}", os.O_RDONLY), 0):
                raise OSError(f"cannot enter the {kind} namespace")

    def ip(self, *commands):
        script = "".join(f"{command}\n" for command in commands)
        subprocess.run([program("ip"), "-batch", "-"], input=script, text=True, preexec_fn=self.enter, check=True)


class Switch(Namespace):
    def __init__(self, stack):
        super().__init__(stack)
        self._stack = stack
        self.ip("link add switch type bridge mcast_snooping 0", "link set switch up")

    def plug(self, number):
        host = Namespace(self._stack, self)
        self.ip(f"link add port{number} type veth peer name eth0 netns {host.pid}")
        self.ip(f"link set port{number} master switch up")
        host.ip("link set lo up", "link set eth0 up")
        host.take_address = lambda: host.ip(
            f"address add 10.99.0.{number}/24 dev eth0", "route add 224.0.0.0/4 dev eth0"
        )
        return host


def test_devices_find_each_other_and_catch_up_after_a_partition(site):
    switch = Switch(site)
    hosts = [switch.plug(number) for number in (1, 2, 3)]
    hosts[0].take_address(), hosts[1].take_address()
    one, two, late = (site.start(f"d{n}", MDNS, preexec_fn=host.enter) for n, host in enumerate(hosts, 1))
    two.catch_up_with(one.teach())
    assert two.predict(PROBES) == ["lo", "hi"]
    eventually(lambda: "no IPv4 address" in (late.sync()["error"] or ""))
    hosts[2].take_address()
    late.catch_up_with(one)
    eventually(lambda: "d3" in two.peers())

    switch.ip("link set port3 nomaster")
    eventually(lambda: any("10.99.0." in (agent.sync()["error"] or "") for agent in (one, late)))
    before = late.in_use()["d1"]
    one.teach(1), late.teach(2)
    eventually(lambda: two.in_use()["d1"] > before)
    assert late.in_use() == {"d1": before}
    assert "d3" not in two.in_use()
    assert late.predict(PROBES) == ["lo", "hi"]

    switch.ip("link set port3 master switch")
    late.catch_up_with(one)
    one.catch_up_with(late)
    two.catch_up_with(late)
    assert [agent.stop()[0] for agent in (one, two, late)] == [0, 0, 0]
