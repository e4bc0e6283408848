"""How kernels are compiled."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba

_SOURCES = sorted(Path(__file__).parent.parent.rglob("*.py"))
_DIGEST = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES))
_ANY_ORDER = {"reassoc", "contract"}


def kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile on first use and cache on disk. No fast-math: it would change which points tie."""
    # Numba's cache watches only a kernel's own file, but kernels embed helpers from other files.
    function.__qualname__ += f"_{_DIGEST:08x}"
    compiled = numba.njit(function, nogil=True, error_model="numpy", **options)
    with suppress(RuntimeError):  # neither the install nor the home folder can be written to
        compiled.enable_caching()
    return compiled


def summing_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that may add in any order, without which its sums would not vectorise."""
    return kernel(function, fastmath=_ANY_ORDER)


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper that is compiled into the kernels that call it."""
    # Left unset, fast-math would be that of whichever kernel happened to be compiled first.
    return numba.njit(function, forceinline=True, error_model="numpy", fastmath=False)


def summing_inline(function: Callable[..., Any]) -> Callable[..., Any]:
    return numba.njit(function, forceinline=True, error_model="numpy", fastmath=_ANY_ORDER)
