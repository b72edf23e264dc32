"""Services under systemd, run by the user `recurra`."""

import grp
import os
import pwd
from pathlib import Path

from .machine import Machine, run, say, succeeds
from .services import SIGNATURE, File, Service

USER = "recurra"
DEVICE_GROUPS = ("dialout", "uucp", "i2c", "spi", "gpio", "iio")
THREAD_STACK = 8 << 20

_UNIT = """\
{signature} `systemctl edit {name}` makes changes that last.
[Unit]
Description=Recurra ({name})
After=network.target
StartLimitIntervalSec=0

[Service]
{readiness}
ExecStart={command}
EnvironmentFile=-/etc/recurra/{agent}.env
Restart=always
RestartSec=5
TimeoutStartSec=300
# Only the agent is asked to stop: it reads what its helpers still hold, ends them, and saves.
KillMode=mixed
# A line for every row would wear out a memory card.
StandardOutput={stdout}
StandardError=journal
SyslogIdentifier={name}

User={user}
Group={user}
SupplementaryGroups={groups}
StateDirectory=recurra/{agent}
StateDirectoryMode=0750
UMask=0027

# MemoryMax does nothing where the memory cgroup is off, as on Pi OS. LimitDATA holds there too, and counts stacks.
MemoryMax={memory}M
LimitDATA={data}M
LimitSTACK={stack}M
LimitCORE=0

# Not PrivateDevices, DeviceAllow or ProtectClock: they shut out a serial adapter that is plugged in later.
# Not ProcSubset: it hides /proc/meminfo.
CapabilityBoundingSet=
LockPersonality=yes
NoNewPrivileges=yes
PrivateTmp=yes
ProtectControlGroups=yes
ProtectHome=read-only
ProtectHostname=yes
ProtectKernelLogs=yes
ProtectKernelModules=yes
ProtectKernelTunables=yes
ProtectProc=invisible
ProtectSystem=strict
RemoveIPC=yes
RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK
RestrictNamespaces=yes
RestrictRealtime=yes
SystemCallArchitectures=native
SystemCallErrorNumber=EPERM
SystemCallFilter=@system-service

[Install]
WantedBy=multi-user.target
"""


def unit_text(service: Service) -> str:
    present = {group.gr_name for group in grp.getgrall()}
    return _UNIT.format(
        signature=SIGNATURE,
        name=service.name,
        agent=service.agent,
        user=USER,
        readiness="Type=notify\nWatchdogSec=120" if service.notifies else "Type=exec",
        stdout="null" if service.notifies else "journal",
        command=" ".join(service.command),  # the workstation lets no space, quote, % or $ into these
        groups=" ".join([*(group for group in DEVICE_GROUPS if group in present), *service.groups]),
        memory=service.memory >> 20,
        data=(service.memory + service.threads * THREAD_STACK) >> 20,
        stack=THREAD_STACK >> 20,
    )


class Systemd:
    def __init__(self, machine: Machine) -> None:
        self._units = machine.root / "etc/systemd/system"

    def prepare(self) -> int:
        if not succeeds("id", USER):
            run("useradd", "--system", "--user-group", "--home-dir=/nonexistent", "--shell=/usr/sbin/nologin", USER)
        group = grp.getgrnam(USER)
        deployer = pwd.getpwuid(int(os.environ.get("SUDO_UID", 0)))
        if deployer.pw_uid and deployer.pw_name not in group.gr_mem:
            run("usermod", "--append", "--groups", USER, deployer.pw_name)
            say(f"{deployer.pw_name} joined the group {USER}, and can run `recurra status` from the next login")
        return group.gr_gid

    def files(self, service: Service) -> dict[Path, File]:
        return {self._unit(service.name): File(unit_text(service).encode(), 0o644)}

    def create(self, name: str) -> None:
        """A unit is one file, so there is nothing to make ahead of it."""

    def start(self, name: str) -> None:
        run("systemctl", "enable", f"{name}.service")  # this reads the unit again, too
        run("systemctl", "start", "--no-block", f"{name}.service")

    def stop(self, name: str) -> None:
        if self._unit(name).exists():
            run("systemctl", "stop", f"{name}.service")

    def remove(self, name: str) -> None:
        if self._unit(name).exists():
            run("systemctl", "disable", "--now", "--no-reload", f"{name}.service")
            self._unit(name).unlink()
            run("systemctl", "daemon-reload")
            succeeds("systemctl", "reset-failed", f"{name}.service")

    def pid(self, name: str) -> int:
        return int(run("systemctl", "show", "--property=MainPID", "--value", f"{name}.service"))

    def log(self, name: str) -> str:
        return run("journalctl", "--unit", f"{name}.service", "--lines=15", "--output=cat", "--no-pager")

    def _unit(self, name: str) -> Path:
        return self._units / f"{name}.service"
