"""A run's claim on its work directory. It may replace only the checkpoints that it continues."""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

POINTER = "last_checkpoint"
EARLIER = "earlier_runs"
LOCK_WAIT = 10  # seconds; the workers of a killed run hold its lock for up to five


def latest_checkpoint(work_dir: str) -> str | None:
    """The pointer holds an absolute path, but a folder that was moved or copied has its own."""
    pointer = Path(work_dir, POINTER)
    if pointer.exists() and pointer.stat().st_size:
        named = Path(pointer.read_text("utf-8").strip())
        found = [path for path in (pointer.with_name(named.name), named) if path.is_file()]
        if not found:
            raise FileNotFoundError(f"{pointer} names {named}, which is gone: name a checkpoint")
        return str(found[0])
    saved = [path for kind in ("epoch", "iter") for path in Path(work_dir).glob(f"{kind}_*.pth")]
    return str(max(saved, key=lambda path: path.stat().st_mtime)) if saved else None


def is_latest(checkpoint: str, work_dir: str) -> bool:
    try:
        return Path(checkpoint).samefile(latest_checkpoint(work_dir) or work_dir)
    except OSError:  # a URL, or a pointer to nothing
        return False


@contextmanager
def locked(work_dir: str) -> Iterator[None]:
    """The system releases the lock when its process ends, however that happens."""
    lock = FileLock(Path(work_dir, "train.lock"))
    try:
        lock.acquire(timeout=LOCK_WAIT)
    except Timeout:
        raise BlockingIOError(
            f"another run is training in {work_dir}: stop it, or give this one its own --work-dir"
        ) from None
    except NotImplementedError:  # some clusters' file systems have no locks
        pass
    try:
        yield
    finally:
        lock.release()


def set_aside(folder: Path, name_templates: Iterable[str]) -> Path | None:
    """Move a run's checkpoints to a new subfolder, which is returned if there were any."""
    patterns = {"best_*.pth", *(re.sub(r"{.*?}", "*", name) for name in name_templates)}
    saved = {path for pattern in patterns for path in folder.glob(pattern)}
    if not saved:
        return None
    last_saved = time.localtime(max(path.lstat().st_mtime for path in saved))
    names = (time.strftime("%Y%m%d_%H%M%S", last_saved) + "+" * extra for extra in count())
    target = next(path for name in names if not (path := folder / EARLIER / name).exists())
    target.mkdir(parents=True)
    for path in (*folder.glob(POINTER), *saved):
        path.rename(target / path.name)
    return target
