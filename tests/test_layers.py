import ast

import pytest

from tests.shell import ROOT

LAYERS = [
    "errors arrays magnitudes",
    "kernels",
    "weights formula options result control",
    "reading preparing",
    "solving sampling",
    "ranking",
    "api",
    "batch",
    "display",
    "cli __main__ __init__",
]
DEPTHS = {name: depth for depth, names in enumerate(LAYERS) for name in names.split()}
OWNERS = {"click": "cli", "rich": "display", "matplotlib": "display", "oxidd": "solving"}
SOURCES = sorted(path.relative_to(ROOT) for path in (ROOT / "dnfcount").rglob("*.py"))


def imports(path):
    for node in ast.walk(ast.parse((ROOT / path).read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")


@pytest.mark.parametrize("path", SOURCES, ids=str)
def test_a_module_imports_only_from_the_layers_above_it(path):
    part = path.parts[1].removesuffix(".py")
    for library, *inner in imports(path):
        assert OWNERS.get(library, part) == part
        if library == "dnfcount" and inner and inner[0] != part:
            beside = DEPTHS[inner[0]] == DEPTHS[part] and (len(path.parts) == 2)
            assert DEPTHS[inner[0]] < DEPTHS[part] or beside
