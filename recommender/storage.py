"""Turns a dataclass of arrays into named arrays and back, so that a stored model needs no pickle."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Arrays: TypeAlias = dict[str, NDArray[Any]]

NOT_STORED = {"stored": False}
"""The metadata of a field that describes users. It is left out, and comes back as its default."""


class Storable:
    """A dataclass whose fields are arrays, CSR matrices, numbers, texts, other storables or None."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    _classes: ClassVar[dict[str, type["Storable"]]] = {}

    def __init_subclass__(cls) -> None:
        Storable._classes[cls.__name__] = cls


def to_arrays(value: Any, name: str) -> Arrays:
    """The names of the arrays all start with `name`."""
    if isinstance(value, Storable):
        arrays = {f"{name}.class": np.array(type(value).__name__)}
        for field in fields(value):
            if field.metadata != NOT_STORED:
                arrays |= to_arrays(getattr(value, field.name), f"{name}.{field.name}")
        return arrays
    if sparse.issparse(value):
        return {f"{name}.{part}": np.asarray(getattr(value, part)) for part in _CSR_PARTS}
    return {} if value is None else {name: np.asarray(value)}


def from_arrays(arrays: Mapping[str, NDArray[Any]], name: str) -> Any:
    """None if there is nothing of that name. The module of each stored class must have been imported."""
    if f"{name}.class" in arrays:
        kind = Storable._classes[arrays[f"{name}.class"].item()]
        return kind(**{field.name: from_arrays(arrays, f"{name}.{field.name}") for field in fields(kind)})
    if f"{name}.indptr" in arrays:
        *parts, shape = (arrays[f"{name}.{part}"] for part in _CSR_PARTS)
        return sparse.csr_array(tuple(parts), shape=tuple(shape))
    if name not in arrays:
        return None
    return arrays[name] if arrays[name].ndim else arrays[name].item()


_CSR_PARTS = ("data", "indices", "indptr", "shape")
