"""The failure of a service."""

from cortally.base.errors import CortallyError


class ServerError(CortallyError):
    """A service of the stack cannot be started, reached or stopped."""
