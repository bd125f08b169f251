"""Checks MLflow's port, and chooses the ports of the services behind it."""

import errno
import random
import socket
from collections.abc import Iterable

from cortally.base.errors import InputError
from cortally.server.errors import ServerError
from cortally.server.state import LOOPBACK, State

# SeaweedFS expects a gRPC port this far above each HTTP port.
GRPC_OFFSET = 10_000
# With the offset these stay below 32768, where Linux starts to hand ports to outgoing connections.
_INTERNAL = range(11_000, 20_000)


def check_available(host: str, port: int) -> None:
    """Refuse an address that MLflow could not listen on."""
    error = _bind_error(host, port)
    if error and error.errno == errno.EADDRINUSE:
        raise ServerError(
            f"Port {port} is in use by another program. Stop it, or choose another with --port."
        )
    if error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Correct --host or --port."
        )


def reserve(state: State, names: Iterable[str]) -> None:
    """Give each name a port. It keeps the one it had, unless another program has taken it."""
    ports = state.settings.internal_ports
    for name in names:
        if name not in ports or not is_free(ports[name]):
            ports[name] = free_port(taken=[state.settings.port, *ports.values()])
    state.save()


def free_port(taken: Iterable[int] = ()) -> int:
    """Return a port that is free on loopback, together with its gRPC port."""
    avoided = {port - offset for port in taken for offset in (0, GRPC_OFFSET)}
    for port in random.SystemRandom().sample(_INTERNAL, 500):
        if port not in avoided and is_free(port):
            return port
    raise ServerError(f"No port from {_INTERNAL.start} to {_INTERNAL.stop - 1} is free.")


def is_free(port: int) -> bool:
    """Whether nothing listens on a port of loopback, or on its gRPC port."""
    return not (_bind_error(LOOPBACK, port) or _bind_error(LOOPBACK, port + GRPC_OFFSET))


def _bind_error(host: str, port: int) -> OSError | None:
    try:
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind((host, port))
    except OSError as error:
        return error
    return None
