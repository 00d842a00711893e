"""Names for the array types that the recommender passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Sparse: TypeAlias = Any
"""A `scipy.sparse.csr_array`. SciPy ships no type information."""

NO_ITEM = -1
"""Stands where an item index could be: an empty slot in a list, or a row with no reason."""
