"""Hosts on one machine, as Linux namespaces. Their switch has one too, so nothing leads outside."""

import os
import shlex
import subprocess
from pathlib import Path

from tests.server.harness import need_programs, unavailable


class Network:
    """Each host has a name, an address and a folder, and sees none of the others' folders."""

    def __init__(self, folder, cleanup, *hosts):
        need_programs("ip", "unshare", "nsenter")
        if os.geteuid():
            unavailable("network namespaces need root")
        self.folder, self._cleanup, self._holders = folder, cleanup, {}
        self.addresses = {host: f"198.51.100.{n}" for n, host in enumerate(hosts, 1)}
        names = {"localhost": "127.0.0.1"} | self.addresses
        (folder / "hosts").write_text("".join(f"{ip} {name}\n" for name, ip in names.items()))
        for host in hosts:
            (folder / host).mkdir()
        self._add("switch")
        self.ip("switch", "link add name wires up type bridge")
        for host, address in self.addresses.items():
            pid = self._add(host)
            self.ip("switch", f"link add name to-{host} type veth peer name eth netns {pid}")
            self.ip("switch", f"link set to-{host} master wires up")
            self.ip(host, f"address add {address}/24 dev eth")
            self.ip(host, "link set eth up")

    def ip(self, host, line):
        assert self.start(host, ["ip", *line.split()]).wait() == 0

    def start(self, host, command, cwd=None, env=None, **options):
        own = {"NO_PROXY": "*", "no_proxy": "*"}
        own |= {f"CORTALLY_{n.upper()}": str(self.folder / host / n) for n in ("cache", "state")}
        enter = ["nsenter", f"--target={self._holders[host].pid}", "--net", "--uts", "--mount"]
        process = subprocess.Popen(
            [*enter, "env", f"--chdir={cwd or Path.cwd()}", *command],
            env=os.environ | own | (env or {}),
            text=True,
            **options,
        )
        self._cleanup.callback(process.wait, 120)
        self._cleanup.callback(process.terminate)
        return process

    def run(self, host, command, **options):
        """Return what a command that succeeds prints to its two streams."""
        process = self.start(
            host, command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options
        )
        out, err = process.communicate(timeout=900)
        assert process.returncode == 0, err
        return out, err

    def _add(self, host):
        """The namespaces last while ``cat`` has its input, so a killed test leaves none behind."""
        others = [shlex.quote(str(self.folder / name)) for name in self.addresses if name != host]
        steps = [
            f"hostname {host}",
            f"mount --bind {shlex.quote(str(self.folder / 'hosts'))} /etc/hosts",
            *(f"mount --types tmpfs none {folder}" for folder in others),
            *("ip link set lo up", "echo ready", "exec cat"),
        ]
        command = ["unshare", "--net", "--uts", "--mount", "sh", "-c", " && ".join(steps)]
        holder = self._holders[host] = self._cleanup.enter_context(
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        )
        assert holder.stdout.readline() == b"ready\n"
        return holder.pid
