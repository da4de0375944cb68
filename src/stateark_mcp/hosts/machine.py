"""The computer, as plain values, so that any platform's layout can be worked out on any other."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from attrs import field, frozen


@frozen
class Machine:
    """A computer: its `platform` as in `sys.platform`, the user's `home`, and the environment's `variables`."""

    platform: str
    home: Path
    variables: Mapping[str, str] = field(factory=dict, repr=False)

    @classmethod
    def current(cls) -> Self:
        """The one that this program runs on."""
        return cls(sys.platform, Path.home(), dict(os.environ))

    @property
    def is_windows(self) -> bool:
        """Whether the platform is `win32`."""
        return self.platform == "win32"

    def folder(self, variable: str, default: Path) -> Path:
        """The folder that the environment's `variable` names, or `default` if that is unset or blank."""
        text = self.variables.get(variable, "").strip()
        if text == "~" or text.startswith(("~/", "~\\")):
            return self.home / text[2:]
        return Path(os.path.abspath(text)) if text else default

    @property
    def local_app_data(self) -> Path:
        """Where Windows applications keep what does not roam."""
        return self.folder("LOCALAPPDATA", self.home / "AppData/Local")

    @property
    def dot_config(self) -> Path:
        """Where command-line tools keep settings: on macOS too, that is `~/.config`."""
        if self.is_windows:
            return self.folder("APPDATA", self.home / "AppData/Roaming")
        return self.folder("XDG_CONFIG_HOME", self.home / ".config")

    @property
    def app_config(self) -> Path:
        """Where desktop applications keep settings."""
        return self.home / "Library/Application Support" if self.platform == "darwin" else self.dot_config
