"""All that is known of numba: how the marked parts become one compiled, cached function."""

import gc
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import NativeValue, overload, overload_method, register_model, unbox
from numba.np.random.generator_core import NumPyRandomGeneratorTypeModel

from tdsim.engine.compiling.parts import PARTS, STAND_INS

# Without the first two, counting references to the arrays that parts pass around costs ten times the
# work itself. `_nrt` is private to numba, and is why parts cannot allocate. The last saves a fifth of the compiling.
_OPTIONS = {"_nrt": False, "forceinline": True, "error_model": "numpy", "no_cfunc_wrapper": True}

_registered: set[object] = set()


def build(function: Callable[..., Any], arguments: tuple[Any, ...], folder: Path | None) -> Callable[..., Any]:
    """`function` compiled for arguments of these types, read from `folder` or saved there."""
    with global_compiler_lock, _seldom_collecting():
        _register_parts()
        dispatcher = numba.njit(function, nogil=True, _nrt=False, error_model="numpy", no_cfunc_wrapper=True)
        if folder is not None:
            folder.mkdir(parents=True, exist_ok=True)
            usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
            try:
                dispatcher.enable_caching()
            finally:
                numba.config.CACHE_DIR = usual
        # Calling what `compile` returns skips the dispatcher's slow look at the types of the arguments.
        compiled: Callable[..., Any] = dispatcher.compile(tuple(map(_type_of, arguments)))
        for result in dispatcher.overloads.values():
            result.library._shared_module = None  # a megabyte that numba keeps for linking, and nothing links to this
    return compiled


class _LentGenerator(numba.types.NumPyRandomGeneratorType):
    """numba takes a reference to its own kind at each call, which would leak, since none is counted."""


register_model(_LentGenerator)(NumPyRandomGeneratorTypeModel)


def _borrow(kind: Any, generator: Any, boxing: Any) -> Any:
    lent = cgutils.create_struct_proxy(kind)(boxing.context, boxing.builder)
    bits = boxing.pyapi.object_getattr_string(generator, "bit_generator")
    unboxed = boxing.unbox(numba.typeof(np.random.SFC64(0)), bits)
    boxing.pyapi.decref(bits)
    lent.bit_generator, lent.parent = unboxed.value, generator
    return NativeValue(lent._getvalue(), is_error=unboxed.is_error)


unbox(_LentGenerator)(_borrow)


def _type_of(value: Any) -> Any:
    if isinstance(value, tuple):
        return numba.types.BaseTuple.from_types(list(map(_type_of, value)), type(value))
    return _LentGenerator("lent") if isinstance(value, np.random.Generator) else numba.typeof(value)


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """Searching the compiler's many objects for garbage would add an eighth to its time."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _register_parts() -> None:
    for marked in PARTS:
        if inspect.isclass(marked):
            for name, method in vars(marked).items():
                if inspect.isfunction(method) and not name.startswith("_") and name not in _registered:
                    _register_method(name, method)
                    _registered.add(name)
        elif marked not in _registered:
            _register_function(marked, STAND_INS.get(marked, marked))
            _registered.add(marked)


def _register_function(function: Callable[..., Any], body: Callable[..., Any]) -> None:
    overload(function, jit_options=_OPTIONS, strict=False)(lambda *_: body)


def _register_method(name: str, example: Callable[..., Any]) -> None:
    """Let a named tuple's own method of this name be called in compiled code."""

    def find(self: Any, *_: Any) -> Any:
        return getattr(self.instance_class, name, None)

    find.__signature__ = inspect.signature(example)  # type: ignore[attr-defined]
    overload_method(numba.types.BaseNamedTuple, name, jit_options=_OPTIONS, strict=False)(find)
