"""Packs the agent, without the workstation's tools, into a wheel. The same sources give the same bytes."""

import base64
import hashlib
import io
import zipfile
from pathlib import Path

from recurra_host.wheels.compiler import CPUS, compile_modules
from recurra_host.wheels.project import Project, cached, declared, filling


def build_wheel(project: Project, cpu: str | None) -> Path:
    """With no CPU the compiled modules are left out, for a device that compiles them itself."""
    files = project.files | (compile_modules(project.modules, cpu) if cpu else {})
    python, platforms = ("cp311-abi3", CPUS[cpu].platforms) if cpu else ("py3-none", ("any",))
    info = f"recurra-{project.version}.dist-info"
    tags = "".join(f"Tag: {python}-{platform}\n" for platform in platforms)
    texts = {
        "METADATA": project.metadata,
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: recurra-host\nRoot-Is-Purelib: false\n{tags}",
        "entry_points.txt": f"[console_scripts]\nrecurra = {declared()['scripts']['recurra']}\n",
    }
    files |= {f"{info}/{name}": text.encode() for name, text in texts.items()}
    record = "".join(f"{path},sha256={_checksum(content)},{len(content)}\n" for path, content in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    wheel = cached("wheels", record) / f"recurra-{project.version}-{python}-{'.'.join(platforms)}.whl"
    if not wheel.exists():
        with filling(wheel.parent) as scratch:
            (scratch / wheel.name).write_bytes(zipped(files))
    return wheel


def zipped(files: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(result := io.BytesIO(), "w") as archive:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)  # dated 1980, whenever it is built
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return result.getvalue()


def _checksum(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
