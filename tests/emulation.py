"""Other machines: Debian's ARM Pythons under qemu-user, and a whole guest with systemd and sshd."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from agents import eventually, free_port
from recurra_host.wheels.project import cached, filling

SLOW = bool(os.environ.get("RECURRA_SLOW"))
slow = pytest.mark.skipif(not SLOW, reason="part of `make test-slow`")

ARM = {  # Debian's name, qemu's name and CPU, the libraries' folder
    "aarch64": ("arm64", "aarch64", "cortex-a53", "aarch64-linux-gnu"),
    "armhf": ("armhf", "arm", "cortex-a7", "arm-linux-gnueabihf"),
}
SUDO_PASSWORD = "rasp berry's"

# Like Pi OS Lite at its barest: no compiler, no pip, no ensurepip, and a sudo that wants a password.
GUEST_PACKAGES = "systemd,systemd-sysv,udev,dbus,python3,openssh-server,sudo,kmod,procps,linux-image-cloud-amd64"
GUEST_SETUP = f"""
useradd --create-home --groups sudo --shell /bin/bash pi
echo "pi:{SUDO_PASSWORD}" | chpasswd
printf '[Match]\\nName=e*\\n[Network]\\nDHCP=ipv4\\n' > /etc/systemd/network/wired.network
systemctl enable systemd-networkd
echo kitchen > /etc/hostname
echo '127.0.0.1 localhost kitchen' > /etc/hosts
printf 'AuthorizedKeysFile /etc/ssh/test_key.pub\\n' > /etc/ssh/sshd_config.d/test.conf
"""


def need(*programs, root=False):
    missing = [name for name in programs if not shutil.which(name)] + (["root"] if root and os.geteuid() else [])
    if missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {', '.join(missing)}")


def new_key(path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return path


def ssh_config(path, key, hosts):
    """`hosts` gives each name a user and a port on loopback."""
    entries = "".join(f"Host {name}\nUser {user}\nPort {port}\n" for name, (user, port) in hosts.items())
    path.write_text(
        f"{entries}Host *\nHostName 127.0.0.1\nIdentityFile {key}\nIdentitiesOnly yes\nBatchMode yes\n"
        f"StrictHostKeyChecking accept-new\nUserKnownHostsFile {path}.known\nLogLevel ERROR\n"
    )
    return path


def debootstrap(folder, *options):
    """Debian 12, fetched as this machine fetches its own packages if it is one."""
    sources = Path("/etc/apt/sources.list.d/debian.sources")
    mirror = [sources] if sources.exists() and "bookworm" in sources.read_text() else []
    settings = [f"--aptopt={path}" for path in Path("/etc/apt/apt.conf.d").iterdir() if "Acquire::" in path.read_text()]
    subprocess.run(["mmdebstrap", "--quiet", *settings, *options, "bookworm", folder, *mirror], check=True)


def arm_python(cpu, packages="python3.11,python3-msgpack,python3-psutil"):
    """The command that runs Debian's Python for this CPU."""
    debian, qemu, model, triplet = ARM[cpu]
    need("mmdebstrap", f"qemu-{qemu}-static", root=True)
    root = cached("sysroots", debian, packages)
    if not root.exists():
        with filling(root) as scratch:
            options = "--variant=extract", "--skip=check/qemu", f"--architectures={debian}", f"--include={packages}"
            debootstrap(scratch, *options)
            for link in [path for path in scratch.rglob("*") if path.is_symlink() and path.readlink().is_absolute()]:
                target = os.path.relpath(f"{scratch}{link.readlink()}", link.parent)
                link.unlink()
                link.symlink_to(target)
    libraries = ":".join(f"{root}/usr/lib/{triplet}/{name}" for name in ("blas", "lapack"))
    emulator = [f"qemu-{qemu}-static", "-cpu", model, "-L", root, "-E", f"LD_LIBRARY_PATH={libraries}"]
    return [*emulator, root / "usr/bin/python3.11"]


def guest_image():
    need("mmdebstrap", "mke2fs", "qemu-system-x86_64", root=True)
    image = cached("guests", GUEST_PACKAGES, GUEST_SETUP)
    if not image.exists():
        with filling(image) as scratch:
            root, setup = scratch / "root", scratch / "setup.sh"
            setup.write_text(GUEST_SETUP)
            hook = f'--customize-hook=chroot "$1" sh -e < {setup}'
            debootstrap(root, "--variant=apt", f"--include={GUEST_PACKAGES}", hook)
            shutil.copy(f"{new_key(scratch / 'key')}.pub", root / "etc/ssh/test_key.pub")
            for name in ("vmlinuz", "initrd.img"):
                shutil.copy(next(root.glob(f"boot/{name}-*")), scratch / name)
            subprocess.run(["mke2fs", "-q", "-t", "ext4", "-d", root, scratch / "disk", "2G"], check=True)
            shutil.rmtree(root)
    return image


class Guest:
    """It has no route to any network, and no memory cgroup, as a Pi has none."""

    def __init__(self, folder):
        self.image, self.folder, self.port = guest_image(), folder, free_port()
        subprocess.run(["cp", "--sparse=always", self.image / "disk", folder], check=True)
        hosts = {"kitchen": ("pi", self.port), "root": ("root", self.port)}
        self.ssh_config = ssh_config(folder / "ssh_config", self.image / "key", hosts)

    def power_on(self):
        self.qemu = subprocess.Popen(
            [
                *("qemu-system-x86_64", "-accel", "tcg", "-m", "512", "-display", "none"),
                *("-serial", f"file:{self.folder}/console", "-drive", f"file={self.folder}/disk,format=raw,if=virtio"),
                *("-kernel", self.image / "vmlinuz", "-initrd", self.image / "initrd.img"),
                *("-append", "root=/dev/vda rw console=ttyS0 quiet mitigations=off cgroup_disable=memory"),
                *("-nic", f"user,model=virtio,restrict=on,hostfwd=tcp:127.0.0.1:{self.port}-:22"),
            ],
            stdin=subprocess.DEVNULL,
        )
        eventually(lambda: self.attempt("true").returncode == 0, 600)

    def cut_power(self):
        self.qemu.kill()
        self.qemu.wait()

    def attempt(self, command, host="root"):
        ssh = ["ssh", "-F", self.ssh_config, "-o", "ConnectTimeout=20", host, command]
        return subprocess.run(ssh, stdin=subprocess.DEVNULL, capture_output=True, text=True)

    def run(self, command, host="root"):
        done = self.attempt(command, host)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()
