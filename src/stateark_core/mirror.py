"""A store's mirror."""

from stateark_core.operations.context import Context


class Mirror:
    """Get it from `Store.mirror`."""

    def __init__(self, context: Context) -> None:
        self._context = context

    @property
    def configured(self) -> bool:
        """Whether the settings name a mirror. Until they do, nothing leaves the machine."""
        return self._context.mirror.configured
