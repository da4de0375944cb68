"""Loads plugins and calls them, turning any fault into a warning."""

import threading
from collections.abc import Sequence
from typing import Any, TypeVar

import pluggy

from stateark_core.model.results import PluginInfo
from stateark_core.model.savepoint import Finding
from stateark_core.model.text import clip, one_line, without_paths
from stateark_core.plugins import hooks
from stateark_core.plugins.builtin import builtin_plugins

T = TypeVar("T")
# A plugin that calls sys.exit must not end a save either.
_FAULTS = (Exception, SystemExit)


class Plugins:
    """Nothing is imported until the first call."""

    def __init__(self, extra: Sequence[object] = (), *, discover: bool = True, rules: bool = True) -> None:
        self._extra = tuple(extra)
        self._discover = discover
        self._rules = rules
        self._loading = threading.RLock()
        self._manager: pluggy.PluginManager | None = None
        self._load_errors: dict[str, str] = {}

    def call(self, hook: str, gives: type[T], **arguments: object) -> tuple[list[T], list[Finding]]:
        """What the implementations gave, in the order of registration, and a warning for each that failed."""
        results: list[T] = []
        failures = []
        # pluggy's own call stops at the first exception, so each implementation is called here.
        implementations = getattr(self._loaded().hook, hook).get_hookimpls()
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
        return loaded + [PluginInfo(name, error=reason) for name, reason in self._load_errors.items()]

    def _loaded(self) -> pluggy.PluginManager:
        with self._loading:
            if self._manager is None:
                self._manager = manager = pluggy.PluginManager(hooks.PROJECT)
                manager.add_hookspecs(hooks)
                for name, plugin in builtin_plugins().items() if self._rules else ():
                    manager.register(plugin, name)
                if self._discover:
                    self._load_installed(manager)
                for plugin in self._extra:
                    self._register(manager, plugin, getattr(plugin, "__name__", type(plugin).__name__))
            return self._manager

    def _load_installed(self, manager: pluggy.PluginManager) -> None:
        from importlib.metadata import entry_points

        for entry_point in sorted(entry_points(group=hooks.PROJECT), key=lambda each: each.name):
            try:
                self._register(manager, entry_point.load(), entry_point.name)
            except _FAULTS as error:
                self._load_errors[entry_point.name] = _reason(error)

    def _register(self, manager: pluggy.PluginManager, plugin: object, name: str) -> None:
        if manager.is_registered(plugin):
            return
        while manager.has_plugin(name):
            name += "'"
        try:
            manager.register(plugin, name)
            for caller in manager.get_hookcallers(plugin) or []:
                _require_supported(caller, plugin)
        except _FAULTS as error:
            if manager.has_plugin(name):
                manager.unregister(name=name)
            self._load_errors[name] = _reason(error)


def _require_supported(caller: pluggy.HookCaller, plugin: object) -> None:
    for implementation in (each for each in caller.get_hookimpls() if each.plugin is plugin):
        if not caller.has_spec() and not implementation.optionalhook:
            raise TypeError(f"StateArk has no hook {caller.name}")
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
    return clip(one_line(f"{type(error).__name__}: {error}"), 300)


def _failure(name: str, what: str) -> Finding:
    return Finding("plugin_failed", f"The plugin {name} {without_paths(what)}")
