"""Tells whether an upgrade could change a result, so that `etl` redoes its work only then."""

import ast
import hashlib
import unicodedata
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path


def fingerprint(files: Iterable[Path], libraries: Iterable[str]) -> str:
    """A digest of code and word lists, less their comments, and of the versions of these libraries."""
    pieces = [unicodedata.unidata_version, *map(version, libraries), *map(_meaning, sorted(files))]
    return hashlib.sha256("\0".join(pieces).encode()).hexdigest()


def _meaning(path: Path) -> str:
    text = path.read_text(encoding="utf-8")
    if path.suffix != ".py":
        return "\n".join(line for line in text.splitlines() if line and not line.startswith("#"))
    tree = ast.parse(text)
    _drop_docstrings(tree)
    return ast.dump(tree)


def _drop_docstrings(node: ast.Module | ast.ClassDef | ast.FunctionDef) -> None:
    node.body = [
        statement
        for statement in node.body
        if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
    ]
    for statement in node.body:
        if isinstance(statement, ast.ClassDef | ast.FunctionDef):
            _drop_docstrings(statement)
