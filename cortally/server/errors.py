"""The failure of a service."""

from cortally.base.errors import CortallyError


class ServerError(CortallyError):
    """A service of the stack cannot be started, reached or stopped."""


class LoginError(ServerError):
    """A service runs, but refuses the stack's password. A restart would not help."""


class NoRoomError(ServerError):
    """A service's disk is full. A restart would not help."""


class MissingDataError(ServerError):
    """Data that the server once had are gone, and starting without them would hide the loss."""

    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what} is missing or empty, but this server has been in use. Put it back, or restore "
            "a backup into a new --dir. To go on without its data, set in_use to false in "
            "settings.json."
        )
