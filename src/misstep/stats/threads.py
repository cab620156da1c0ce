"""Keep NumPy's matrix products on one thread."""

from contextlib import AbstractContextManager

import numpy  # noqa: F401  The controller finds only the libraries that are loaded.
from threadpoolctl import ThreadpoolController

_BLAS = ThreadpoolController().select(user_api="blas")


def one_thread() -> AbstractContextManager[object]:
    """On small matrices, threads spend longer waiting for each other than working, and change the last digits."""
    limit: AbstractContextManager[object] = _BLAS.limit(limits=1)
    return limit
