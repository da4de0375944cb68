"""The code keeps the shape that the docs describe."""

import ast
import graphlib
import inspect
import re
import typing

import attrs
import pytest

import stateark_core
import surface
from support import REPOSITORY

PUBLIC = {name: getattr(module, name) for module in surface.PUBLIC_MODULES for name in module.__all__}


def public_functions():
    for name, value in PUBLIC.items():
        if inspect.isfunction(value):
            yield name, value
        elif inspect.isclass(value) and surface.is_ours(value) and name != "MirrorContract":
            for member, function in inspect.getmembers(value, inspect.isroutine):
                if not member.startswith("_") and member in vars(value):
                    yield f"{name}.{member}", function


FUNCTIONS = dict(public_functions())


def parameters(function):
    return [name for name in inspect.signature(function).parameters if name != "self"]


def test_no_files_import_each_other_in_a_circle():
    """Imports inside functions count too, and so do those of a package's `__init__`."""
    source = REPOSITORY / "src"
    names = {path: ".".join(path.relative_to(source).with_suffix("").parts) for path in source.rglob("*.py")}
    modules = {name.removesuffix(".__init__"): path for path, name in names.items()}

    def imported(name, path):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                above = names[path].split(".")[: -node.level] if node.level else []
                origin = ".".join([*above, *filter(None, [node.module])])
                yield from (f"{origin}.{a.name}" if f"{origin}.{a.name}" in modules else origin for a in node.names)

    graph = {name: set(imported(name, path)) & modules.keys() for name, path in modules.items()}
    assert set(graphlib.TopologicalSorter(graph).static_order()) == set(modules)


def our_types_in(annotation):
    if inspect.isclass(annotation) and surface.is_ours(annotation):
        yield annotation
    for inner in annotation if isinstance(annotation, list) else typing.get_args(annotation):
        yield from our_types_in(inner)


def test_every_type_in_a_public_signature_is_exported():
    annotations = [each for function in FUNCTIONS.values() for each in typing.get_type_hints(function).values()]
    for owner in filter(inspect.isclass, PUBLIC.values()):
        fields = attrs.fields(owner) if attrs.has(owner) else ()
        annotations += [field.type for field in fields if not field.name.startswith("_")]
        getters = [each.fget for each in vars(owner).values() if isinstance(each, property)]
        annotations += [typing.get_type_hints(getter)["return"] for getter in getters]
    used = {each for each in our_types_in(annotations) if not typing.is_typeddict(each)}
    assert {stateark_core.Conflict, stateark_core.FileChange} <= used
    assert sorted(each.__name__ for each in used if PUBLIC.get(each.__name__) is not each) == []


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_public_function_explains_each_parameter(name):
    explanation = inspect.getdoc(FUNCTIONS[name])
    assert [each for each in parameters(FUNCTIONS[name]) if f"`{each}`" not in explanation] == []


def test_the_api_page_names_parameters_as_the_code_does():
    text = re.sub(r"(?ms)^```.*?^```", "", (REPOSITORY / "docs/api.md").read_text(encoding="utf-8"))
    calls = re.findall(r"`([\w.]+)\(([^`…]*)\)`", text)
    assert len(calls) > 30
    for called, arguments in calls:
        written = [each.strip(" *").partition("=")[0] for each in arguments.split(",") if each.strip()]
        meant = [each for name, each in (FUNCTIONS | PUBLIC).items() if f".{name}".endswith(f".{called}")]
        assert any([p for p in parameters(each) if p in written] == written for each in meant), (called, arguments)
