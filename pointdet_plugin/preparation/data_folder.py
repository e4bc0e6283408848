"""The folder of a prepared data set, which appears whole or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ..io.outputs import OutputFolder

STAGING = ".pointdet-staging-"


def check_unused(out: Path, last_file: str) -> None:
    """A finished data set is never replaced, since a run may be training on it."""
    if (out / last_file).exists():
        raise ValueError(f"{out} already holds a data set: choose another folder beside it")


@contextmanager
def staged_data_set(out: Path, source: Path, last_file: str) -> Iterator[Path]:
    """Give an empty folder, whose files move to `out` once the block ends without an error.

    `last_file` marks the set as finished. What unfinished runs left in `out` is removed.
    """
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=STAGING, dir=out) as temporary:
        staging, outputs = Path(temporary), OutputFolder(out)
        yield staging
        check_unused(out, last_file)
        paths = sorted(staging.rglob("*"), key=lambda path: path == staging / last_file)
        files = {path.relative_to(staging).as_posix(): path for path in paths if path.is_file()}
        outputs.move_in(files, source)
    for name in {f"points/{path.name}" for path in out.glob("points/*.bin")} - files.keys():
        outputs.remove(name, source)
    for abandoned in out.glob(f"{STAGING}*"):
        shutil.rmtree(abandoned, ignore_errors=True)
