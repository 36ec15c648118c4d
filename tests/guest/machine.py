"""The guest: QEMU without acceleration and with no way out to a network, driven over a virtio port."""

import json
import socket
import subprocess
import tarfile
import time
from dataclasses import dataclass
from pathlib import Path

from harness import BINARY, BUILD, ROOT

IMAGE = BUILD / "guest"
DEPLOY = "/usr/local/share/doc/flopwatch/deploy"
PATIENCE = 600  # Seconds. Emulation on a busy machine is very slow.


@dataclass
class Result:
    status: int
    out: str
    err: str


def write_payload(path):
    """What the guest unpacks at its first boot. flopwatch lies where `make install` puts it."""

    def as_roots(member):
        member.uid = member.gid = 0
        member.uname = member.gname = "root"
        member.mode = 0o755 if member.mode & 0o100 else 0o644
        return member

    files = {
        "/opt/guest": Path(__file__).parent / "files",
        "/usr/local/bin/flopwatch": BINARY,
        DEPLOY: ROOT / "deploy",
        "/usr/local/lib/libnvidia-ml.so.1": BUILD / "tests/fake-nvml/libnvidia-ml.so.1",
    }
    with tarfile.open(path, "w", dereference=True) as archive:
        for name, source in files.items():
            archive.add(source, name, filter=as_roots)


class Machine:
    def __init__(self, folder, server_port=None):
        """With `server_port`, that port of the host's loopback leads to the guest's 8642."""
        network = f"user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:{server_port}-:8642"
        self.console = IMAGE / ("server-console.log" if server_port else "console.log")
        write_payload(folder / "payload.tar")
        ours, theirs = socket.socketpair()
        options = [
            ("-machine", "q35"),
            # Two cores for Slurm to share out, on one of the host's.
            ("-accel", "tcg,thread=single"),
            ("-smp", "2,sockets=1,cores=2"),
            ("-m", "3G"),
            ("-nic", network if server_port else "none"),
            ("-display", "none"),
            ("-serial", f"file:{self.console}"),
            ("-kernel", IMAGE / "vmlinuz"),
            ("-initrd", IMAGE / "initrd"),
            ("-append", "root=/dev/vda rw console=ttyS0 quiet systemd.show_status=1 mitigations=off"),
            ("-drive", f"file={IMAGE}/disk.raw,format=raw,if=virtio,snapshot=on"),
            ("-drive", f"file={folder}/payload.tar,format=raw,if=virtio,readonly=on"),
            ("-device", "virtio-rng-pci"),
            ("-device", "virtio-serial-pci"),
            ("-chardev", f"socket,id=commands,fd={theirs.fileno()}"),
            ("-device", "virtserialport,chardev=commands,name=commands"),
        ]
        command = ["qemu-system-x86_64", "-nodefaults", *(word for option in options for word in option)]
        self.qemu = subprocess.Popen(command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()])
        theirs.close()
        ours.settimeout(PATIENCE + 60)
        self.port = ours.makefile("rw")

    def receive(self):
        line = self.port.readline()
        assert line, f"the guest has stopped: see {self.console}"
        return json.loads(line)

    def wait_for_boot(self):
        assert self.receive() == {}
        self.wait_for("sinfo --noheader --format=%t | grep -x idle && sacctmgr show cluster")

    def reboot(self):
        self("systemd-run --on-active=2 systemctl reboot")
        self.wait_for_boot()

    def end(self):
        self.qemu.kill()
        self.qemu.wait()

    def run(self, command, user="root", seconds=PATIENCE):
        print(json.dumps({"command": command, "user": user, "seconds": seconds}), file=self.port, flush=True)
        result = Result(**self.receive())
        print(f"{user}$ {command}\n{(result.out + result.err)[:4000]}")  # pytest shows it on a failure.
        return result

    def __call__(self, command, user="root"):
        result = self.run(command, user)
        assert result.status == 0, f"{command}: {result.err}"
        return result.out.strip()

    def wait_for(self, command, user="root"):
        return self(f"until {{ {command}; }} >/dev/null 2>&1; do sleep 2; done", user)

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert time.monotonic() < deadline, "gave up waiting"
            time.sleep(3)
        return result
