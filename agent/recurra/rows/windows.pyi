from collections.abc import Collection

from recurra.config.sources import WindowConfig
from recurra.rows.items import Values

class Windows:
    slowdown: int
    def __init__(self, config: WindowConfig, not_channels: Collection[str]) -> None: ...
    def restart(self) -> None: ...
    def add(self, sample: Values, label: object = None) -> tuple[Values, object] | None: ...
