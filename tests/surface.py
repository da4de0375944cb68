"""Everything that a program can depend on, one fact a line.

Run this file to add new facts to the snapshot. It never takes one out.
"""

import inspect
import re
import typing
from pathlib import Path

import attrs
import click

import stateark_core
import stateark_core.cli
import stateark_core.testing
import stateark_mcp.api
import stateark_mcp.server
from stateark_core.cli.main import stateark
from stateark_core.plugins import hooks
from stateark_mcp import hookspecs
from stateark_mcp.tools.table import BUILTIN_TOOLS

SNAPSHOT = Path(__file__).parent / "fixtures/surface.txt"
PUBLIC_MODULES = (stateark_core, stateark_core.cli, stateark_core.testing, stateark_mcp.api, stateark_mcp.server)
HOOKS = {name: hook for name, hook in (vars(hooks) | vars(hookspecs)).items() if name.startswith("stateark_")}


def signature_facts(name, function):
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    required = [each.name for each in parameters if each.default is each.empty and "VAR" not in each.kind.name]
    yield f"{name} requires ({', '.join(required)})"
    for place, each in enumerate(parameters):
        default = f" = {each.default!r}" if type(each.default) in (str, int, bool, type(None)) else ""
        yield f"{name} takes {each.name}{default}" + (f" at {place}" if "POSITIONAL" in each.kind.name else "")


def class_facts(name, owner, seen):
    """A class's members, and those of the value classes that its fields lead to."""
    if owner in seen:
        return
    seen.add(owner)
    yield from (f"{name} is a {base.__name__}" for base in owner.__mro__[1:-1] if issubclass(owner, Exception))
    for member, value in inspect.getmembers(owner):
        if not member.startswith("_") and any(member in vars(base) for base in owner.__mro__ if is_ours(base)):
            yield f"{name}.{member}"
            if inspect.isroutine(value) and not member.startswith("test_"):
                yield from signature_facts(f"{name}.{member}", value)
    for field in attrs.fields(owner) if attrs.has(owner) else ():
        if field.name.startswith("_"):
            continue
        yield f"{name}.{field.name}"
        for inner in (field.type, *typing.get_args(field.type)):
            if inspect.isclass(inner) and is_ours(inner) and inner.__name__ not in stateark_core.__all__:
                yield from class_facts(inner.__name__, inner, seen)


def is_ours(owner):
    return owner.__module__.startswith("stateark")


def api_facts():
    built_by_callers = [
        "Artifact",
        "Caller",
        "Edit",
        "Finding",
        "Host",
        "InputProblem",
        "Item",
        "Machine",
        "Rejected",
        "Resolution",
        "Settings",
        "State",
        "Store",
        "Tool",
        "Toolbox",
    ]
    seen = set()
    for module in PUBLIC_MODULES:
        for name in module.__all__:
            value = getattr(module, name)
            yield f"{module.__name__}.{name}"
            if inspect.isclass(value):
                yield from class_facts(name, value, seen)
            if inspect.isfunction(value) or name in built_by_callers:
                yield from signature_facts(name, value)
    for name, hook in HOOKS.items():
        yield from (f"hook {name}({argument})" for argument in inspect.signature(hook).parameters or [""])


def schema_facts(name, schema):
    yield f"{name}: {schema['type']}"
    yield from (f"{name} may be {option}" for option in schema.get("enum", ()))
    if "items" in schema:
        yield from schema_facts(f"{name}[]", schema["items"])
    if "properties" in schema:
        yield f"{name} requires ({', '.join(schema.get('required', ()))})"
    for field, inner in schema.get("properties", {}).items():
        yield from schema_facts(f"{name}.{field}", inner)


def commands(command=stateark, path="stateark"):
    """Each command, with the words that lead to it."""
    yield path, command
    context = click.Context(command)
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(context, name), f"{path} {name}")


def flags(command):
    return [flag for each in command.params if isinstance(each, click.Option) for flag in each.opts]


def command_facts():
    for path, command in commands():
        arguments = [each for each in command.params if isinstance(each, click.Argument)]
        yield f"{path} needs {sum(each.required for each in arguments)} arguments"
        yield from (f"{path} {flag}" for flag in flags(command) if flag not in ("--root", "--env-file"))


def facts():
    tools = (fact for tool in BUILTIN_TOOLS for fact in schema_facts(f"tool {tool.name}", tool.schema))
    return {*api_facts(), *tools, *command_facts()}


def withdrawn():
    """The promised facts that no longer hold. To require less than before withdraws nothing."""
    now = facts()
    demands = dict(filter(None, map(demand, now)))

    def is_eased(fact):
        subject, needed = demand(fact) or (None, None)
        return subject in demands and demands[subject] <= needed

    return sorted(fact for fact in promised() - now if not (is_eased(fact) or has_gained_a_default(fact, now)))


def demand(fact):
    if found := re.fullmatch(r"(.* requires) \((.*)\)", fact):
        return found[1], set(re.findall(r"\w+", found[2]))
    if found := re.fullmatch(r"(.* needs) (\d+) arguments", fact):
        return found[1], set(range(int(found[2])))
    return None


def has_gained_a_default(fact, now):
    found = re.fullmatch(r"(.* takes \w+)( at \d+)?", fact)
    return found and f"{found[1]} = None{found[2] or ''}" in now


def promised():
    return set(SNAPSHOT.read_text(encoding="utf-8").splitlines()) if SNAPSHOT.exists() else set()


if __name__ == "__main__":
    SNAPSHOT.write_text("".join(f"{fact}\n" for fact in sorted(promised() | facts())), encoding="utf-8")
