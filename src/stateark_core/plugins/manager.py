"""Loads plugins and calls them, turning any fault into a warning."""

import contextlib
import threading
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import pluggy

from stateark_core.logs import logger
from stateark_core.model.results import PluginInfo
from stateark_core.model.savepoint import Finding
from stateark_core.model.text import clip, one_line, without_paths
from stateark_core.plugins import hooks
from stateark_core.plugins.builtin import builtin_plugins

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

T = TypeVar("T")
# A plugin that calls sys.exit must not end a save either.
_FAULTS = (Exception, SystemExit)


class Plugins:
    """Nothing is imported until the first call."""

    def __init__(
        self, extra: Sequence[object] = (), *, discover: bool = True, rules: bool = True, disabled: Collection[str] = ()
    ) -> None:
        self._extra = tuple(extra)
        self._disabled = disabled
        self._discover = discover
        self._rules = rules
        self._loading = threading.RLock()
        self._manager: pluggy.PluginManager | None = None
        self._load_errors: dict[str, str] = {}

    def without(self, disabled: Collection[str]) -> "Plugins":
        """The same plugins, with exactly these switched off."""
        return self if disabled == self._disabled else Plugins(self._extra, discover=self._discover, disabled=disabled)

    def call(self, hook: str, gives: type[T], **arguments: object) -> tuple[list[T], list[Finding]]:
        """What the implementations gave, in the order of registration, and a warning for each that failed."""
        results: list[T] = []
        failures = []
        # pluggy's own call stops at the first exception, so each implementation is called here.
        caller = getattr(self._loaded().hook, hook, None)
        implementations = caller.get_hookimpls() if caller else []
        for implementation in sorted(implementations, key=lambda each: each.trylast - each.tryfirst):
            try:
                returned = implementation.function(*(arguments[name] for name in implementation.argnames))
                _collect(returned, gives, results)
            except _FAULTS as error:
                failures.append(_failure(implementation.plugin_name, f"failed in {hook}: {_reason(error)}"))
        return results, failures

    def load_failures(self) -> list[Finding]:
        self._loaded()
        return [_failure(name, f"did not load: {reason}") for name, reason in self._load_errors.items()]

    def describe(self) -> list[PluginInfo]:
        manager = self._loaded()
        loaded = [
            PluginInfo(name, tuple(sorted(caller.name for caller in manager.get_hookcallers(plugin) or [])))
            for name, plugin in manager.list_name_plugin()
        ]
        failed = [PluginInfo(name, error=reason) for name, reason in self._load_errors.items()]
        return [*loaded, *failed, *(PluginInfo(name, disabled=True) for name in self._disabled)]

    def _loaded(self) -> pluggy.PluginManager:
        with self._loading:
            if self._manager is None:
                self._manager = manager = pluggy.PluginManager(hooks.PROJECT)
                manager.add_hookspecs(hooks)
                found: dict[int, tuple[str, object]] = {}
                for name, plugin in self._candidates():
                    if name not in self._disabled:
                        found.setdefault(id(plugin), (name, plugin))
                # Every hook is declared before any is implemented, so the order of plugins does not matter.
                for name, plugin in found.values():
                    with self._guarding(name):
                        for declarations in getattr(plugin, "stateark_hookspecs", tuple)() or ():
                            manager.add_hookspecs(declarations)
                for name, plugin in found.values():
                    self._register(manager, plugin, name)
            return self._manager

    def _candidates(self) -> Iterator[tuple[str, object]]:
        yield from builtin_plugins().items() if self._rules else ()
        for entry_point in _installed() if self._discover else ():
            if entry_point.name not in self._disabled:
                with self._guarding(entry_point.name):
                    yield entry_point.name, entry_point.load()
        yield from ((getattr(plugin, "__name__", type(plugin).__name__), plugin) for plugin in self._extra)

    def _register(self, manager: pluggy.PluginManager, plugin: object, name: str) -> None:
        if getattr(plugin, "stateark_hookspecs", None) and name in self._load_errors:
            return
        while manager.has_plugin(name) or name in self._load_errors:
            name += "'"
        with self._guarding(name):
            manager.register(plugin, name)
            for caller in manager.get_hookcallers(plugin) or []:
                _require_supported(caller, plugin)
        if name in self._load_errors and manager.has_plugin(name):
            manager.unregister(name=name)

    @contextlib.contextmanager
    def _guarding(self, name: str) -> Iterator[None]:
        try:
            yield
        except _FAULTS as error:
            self._load_errors[name] = _reason(error)


def _installed() -> "list[EntryPoint]":
    # Slow to import, and a store that discovers nothing does without it.
    from importlib.metadata import entry_points

    return sorted(entry_points(group=hooks.PROJECT), key=lambda each: each.name)


def _require_supported(caller: pluggy.HookCaller, plugin: object) -> None:
    for implementation in (each for each in caller.get_hookimpls() if each.plugin is plugin):
        if not caller.has_spec() and not implementation.optionalhook:
            raise TypeError(f"StateArk has no hook {caller.name}, and no loaded plugin declares it")
        if implementation.wrapper or implementation.hookwrapper:
            raise TypeError(f"{caller.name} cannot be a wrapper, because each implementation runs alone")


def _collect(returned: Any, gives: type[T], results: list[T]) -> None:
    if gives is type(None) or returned is None:
        return
    for result in [returned] if gives is not object and isinstance(returned, gives) else returned:
        if not isinstance(result, gives):
            raise TypeError(f"it gave {type(result).__name__} where {gives.__name__} was expected")
        results.append(result)


def _reason(error: BaseException) -> str:
    logger.warning("A plugin failed", exc_info=error)
    return clip(one_line(f"{type(error).__name__}: {error}"), 300)


def _failure(name: str, what: str) -> Finding:
    return Finding("plugin_failed", f"The plugin {name} {without_paths(what)}")
