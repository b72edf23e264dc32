"""All that a deployment puts in place for one agent. The last healthy one is on record, to go back to."""

import base64
import json
from pathlib import Path
from typing import NamedTuple, Self

from .services import File


class Release(NamedTuple):
    fingerprint: str
    version: str
    venv: str
    services: list[str]
    files: dict[Path, File]

    def to_bytes(self) -> bytes:
        files = {str(path): (base64.b64encode(file.content).decode(), file.mode) for path, file in self.files.items()}
        return json.dumps({**self._asdict(), "files": files}).encode()

    @classmethod
    def read(cls, record: Path) -> Self | None:
        if not record.exists():
            return None
        saved = json.loads(record.read_bytes())
        files = {Path(path): File(base64.b64decode(text), mode) for path, (text, mode) in saved["files"].items()}
        return cls(saved["fingerprint"], saved["version"], saved["venv"], saved["services"], files)

    def as_found(self) -> Self:
        """With the edits that were made on the device since."""
        found = {path: File(path.read_bytes(), file.mode) for path, file in self.files.items() if path.exists()}
        return self._replace(files=self.files | found)

    def is_intact(self) -> bool:
        return all(path.exists() for path in self.files) and self.as_found() == self
