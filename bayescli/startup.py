"""Measures that shorten start-up. Only the entry point runs them, never a library user."""

import _thread
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# scipy's array layer imports every submodule of numpy, and most commands use none of these.
_deferred = {
    f"numpy.{name}"
    for name in ("f2py", "testing", "ma", "ctypeslib", "char", "rec", "strings", "core", "fft", "random", "polynomial")
}
_loading = _thread.RLock()


class _Deferring:
    """Imports a placeholder that loads the real module when used. LazyLoader races between threads."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name == "numpy":
            _keep_freed_memory()
        if name not in _deferred:
            return None
        _deferred.remove(name)
        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, placeholder: ModuleType) -> None:
        def attribute(name: str) -> object:
            with _loading:
                if sys.modules.get(placeholder.__name__) is placeholder:
                    del sys.modules[placeholder.__name__]
                return getattr(import_module(placeholder.__name__), name)

        vars(placeholder)["__getattr__"] = attribute


def _keep_freed_memory() -> None:
    """glibc returns each large array to the kernel, and then faults the next one in, page by page."""
    import ctypes

    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(-1, 2**26)  # M_TRIM_THRESHOLD
        mallopt(-3, 2**25)  # M_MMAP_THRESHOLD


def prepare() -> None:
    # Imports and rows allocate many objects and next to no cycles, so collect rarely.
    gc.set_threshold(1_000_000)
    # Starting a BLAS pool costs more than it saves on our matrices; we spread work over threads ourselves.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.meta_path.insert(0, _Deferring())
