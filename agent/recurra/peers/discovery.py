"""Finds the fleet's devices by mDNS, over IPv4. What it finds is only an address to try: the fleet key decides."""

import math
import threading
import time
from contextlib import suppress
from typing import Any

from recurra.config import ConfigError
from recurra.config.peers import MAX_ADDRESSES, Address
from recurra.peers.message import FleetKey

try:
    import ifaddr
    import zeroconf
except ImportError:
    raise ConfigError("needs zeroconf: pip install 'recurra[peers]'", "peers", "lan", "mdns") from None

SERVICE = "_recurra._tcp.local."
RESOLVE_MILLISECONDS = 2000
LEAST_BROWSING_SECONDS = 3.0
MAX_ADDRESSES_A_DEVICE = 4


class Discovery:
    def __init__(self, key: FleetKey, name: str, listen: Address) -> None:
        self._prefix = f"{key.fleet}-"
        self._instance = self._prefix + key.alias(name)
        self._host, self._port = listen
        self._own_addresses: list[str] = []
        self._found: dict[str, None] = {}  # in the order of finding
        self._responder: zeroconf.Zeroconf | None = None
        self._browser: zeroconf.ServiceBrowser | None = None
        self._browsed = -math.inf
        self._lock = threading.Lock()
        self._closed = False

    def look(self, is_wanted: bool) -> list[str]:
        """The devices found so far. It starts afresh when this device's addresses change, as with a late lease."""
        with self._lock:
            addresses = self._addresses() if is_wanted and not self._closed else []
            try:
                if addresses != self._own_addresses:
                    self._stop()
                    self._start(addresses)
                self._browse()
            except (zeroconf.Error, RuntimeError) as error:
                raise OSError(f"it could not start: {error!r}") from None
        if is_wanted and not addresses and not self._closed:
            raise OSError("there is no IPv4 address to announce")
        return list(self._found.copy())

    def resolve(self, service: str) -> list[Address]:
        with suppress(zeroconf.Error, RuntimeError):
            responder = self._responder
            info = responder and responder.get_service_info(SERVICE, service, RESOLVE_MILLISECONDS)
            if info and info.port:
                hosts = info.parsed_addresses(zeroconf.IPVersion.V4Only)[:MAX_ADDRESSES_A_DEVICE]
                return [(host, info.port) for host in hosts]
        return []

    def close(self) -> None:
        self._closed = True
        with self._lock:
            self._stop()

    def _addresses(self) -> list[str]:
        own = {each.ip for adapter in ifaddr.get_adapters() for each in adapter.ips if isinstance(each.ip, str)}
        everywhere = self._host in ("0.0.0.0", "::")
        return sorted(ip for ip in own if not ip.startswith("127.") and (everywhere or ip == self._host))

    def _start(self, addresses: list[str]) -> None:
        if addresses:
            self._responder = zeroconf.Zeroconf(addresses, ip_version=zeroconf.IPVersion.V4Only)
            name, server = f"{self._instance}.{SERVICE}", f"{self._instance}.local."
            info = zeroconf.ServiceInfo(SERVICE, name, self._port, server=server, parsed_addresses=addresses)
            # No probing for a clash: after a crash, the name in others' caches is this device's own.
            self._responder.register_service(info, cooperating_responders=True)
        self._own_addresses = addresses

    def _browse(self) -> None:
        """A browser asks for strangers only when it is new, so an old one would miss the end of a partition."""
        if self._responder and time.monotonic() >= self._browsed + LEAST_BROWSING_SECONDS:
            self._cancel_browser()
            self._browser = zeroconf.ServiceBrowser(self._responder, SERVICE, handlers=[self._on_change])
            self._browsed = time.monotonic()

    def _cancel_browser(self) -> None:
        if self._browser:
            self._browser.cancel()
        self._browser, self._browsed = None, -math.inf

    def _stop(self) -> None:
        self._cancel_browser()
        responder, self._responder, self._own_addresses = self._responder, None, []
        if responder:
            responder.close()
        self._found = {}

    def _on_change(self, name: str, state_change: zeroconf.ServiceStateChange, **_: Any) -> None:
        if state_change is zeroconf.ServiceStateChange.Removed:
            self._found.pop(name, None)
        elif name.startswith(self._prefix) and not name.startswith(self._instance):
            self._found[name] = None
            if len(self._found) > MAX_ADDRESSES:
                del self._found[next(iter(self._found))]
