"""Atomic writes, and errors that name their file."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

_NO_MEMORY = re.compile("out of memory|allocate memory|not enough memory|bad_alloc")


@contextmanager
def atomic_write(path: Path, durable: bool = False) -> Iterator[Path]:
    """Give a temporary name that replaces `path` once the block ends without an error.

    A `durable` file is on the disk by then, so that a power cut cannot leave it empty.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name[-50:]}.{uuid4().hex}.partial")  # within 255 bytes
    try:
        yield partial
        if durable:
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def errors_with_path(path: Path) -> Iterator[None]:
    """Turn whatever a library raises about a file's content into a ValueError with its name."""
    try:
        yield
    except (FileNotFoundError, PermissionError, MemoryError, ImportError):
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ValueError(f"{path} cannot be read: {cause}") from error


@contextmanager
def memory_errors_with_path(path: Path) -> Iterator[None]:
    """Turn a failed allocation, which PyTorch raises as a RuntimeError, into a named OSError."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not _NO_MEMORY.search(str(error)):
            raise
        raise OSError(f"{path} does not fit in memory: split it or thin it") from error
