"""Measures that shorten start-up. Only the entry point runs them, never a library user."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import LazyLoader
from types import ModuleType

# scipy's array layer touches every submodule of numpy; we use none of these, on any thread.
_UNUSED = frozenset(
    f"numpy.{name}" for name in ("f2py", "testing", "ma", "ctypeslib", "char", "rec", "strings", "core")
)


class _DeferUnused:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _UNUSED else None
        if spec and spec.loader:
            spec.loader = LazyLoader(spec.loader)
        return spec


def prepare() -> None:
    # Imports and rows allocate many objects and next to no cycles, so collect rarely.
    gc.set_threshold(1_000_000)
    # Starting a BLAS pool costs more than it saves on our matrices; we spread work over threads ourselves.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.meta_path.insert(0, _DeferUnused)
