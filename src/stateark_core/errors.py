"""Every expected failure. Each message names the cause and says what to do next."""


class StateArkError(Exception):
    """The base of every error that StateArk raises on purpose."""


class InvalidInputError(StateArkError, ValueError):
    """An argument has the wrong type or value, or is past a limit. Nothing was written."""


class NotFoundError(StateArkError, LookupError):
    """No single project, version, branch or file goes by the given name."""


class BusyError(StateArkError):
    """Another writer held the project for the whole wait. Nothing was written."""


class DamagedError(StateArkError):
    """Stored or imported bytes are not what was saved, and no good copy exists."""


class StorageError(StateArkError):
    """The filesystem refused: it is full, read-only or gone."""


class SettingsError(StateArkError):
    """A variable or an env file cannot be used."""


class ConflictError(StateArkError):
    """A merge needs a resolution for each file in `names`. Nothing was written."""

    def __init__(self, message: str, names: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.names = names


class MirrorError(StateArkError):
    """The mirror refused, or cannot be used as it is configured. Local savepoints are unharmed."""


class MirrorUnavailableError(MirrorError):
    """The mirror did not answer, or asked for patience. A backend raises this to have the call retried."""
