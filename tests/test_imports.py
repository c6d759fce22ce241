"""Data flows one way, so a layer imports only the layers before it."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "kbuild"
MAY_IMPORT = {
    "sources": set(),
    "corpus": {"sources"},
    "engines": {"sources", "corpus"},
    "measures": {"sources", "corpus", "engines"},
    "store": {"sources"},
    "hybrid": {"sources", "measures", "store", "evaluation"},
    "query": {"corpus", "store", "hybrid"},
    "evaluation": {"sources", "store", "hybrid", "query"},
    "export": {"sources", "store"},
    "api": {"sources", "corpus", "store", "hybrid", "query", "evaluation", "export"},
    "cli": {"sources", "measures", "store", "query", "export", "api"},
}


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_follow_the_flow(layer):
    wrong = [
        f"{path.name} imports {node.module}"
        for path in (PACKAGE / layer).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("kbuild.")
        if node.module.split(".")[1] in MAY_IMPORT.keys() - MAY_IMPORT[layer] - {layer}
    ]
    assert wrong == []
