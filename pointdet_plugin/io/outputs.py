"""The one rule for what a command may overwrite.

A file is replaced only if we wrote it, from the same input, and it has not changed since. To know
that, each folder of outputs has a hidden record, with a line for every file that was written.
"""

import hashlib
import json
import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .files import atomic_write
from .unrecorded import is_unrecorded_output

RECORD = ".pointdet-outputs"
REPORT_FORMATS = ("json", "png", "html")  # of a scan's results


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()[:32]


class OutputFolder:
    """Writes a command's files in and under a folder. A refusal is a FileExistsError.

    Args:
        advice: Ends a refusal, as in "choose another --out".
        overwrite: Replace any file but the input itself.
        recognise: Tells whether a file that is not in the record is our unedited output for an
            input. Earlier releases kept no record.
    """

    def __init__(
        self,
        folder: Path,
        advice: str = "choose another folder",
        overwrite: bool = False,
        recognise: Callable[[Path, Path], bool] = is_unrecorded_output,
    ) -> None:
        self.folder = folder
        self.advice = advice
        self.overwrite = overwrite
        self.recognise = recognise
        self._inputs: dict[str, dict[str, list[str]]] = defaultdict(dict)  # by name, then digest
        self._bytes_read = 0

    def _input_keys(self, source: Path) -> list[str]:
        """Either may match, so that a folder can move with or without its inputs."""
        paths = [str(source.resolve())]
        with suppress(ValueError):  # on another drive
            paths.append(os.path.relpath(paths[0], self.folder.resolve()))
        return [hashlib.sha256(os.fsencode(path)).hexdigest()[:16] for path in paths]

    def _read_record(self) -> None:
        """Take in the new lines, which other processes may have added."""
        with suppress(FileNotFoundError), (self.folder / RECORD).open("rb") as file:
            file.seek(self._bytes_read)
            for line in filter(lambda line: line.endswith(b"\n"), file):
                self._bytes_read += len(line)
                with suppress(ValueError):  # a kill may have torn it
                    name, digest, *keys = json.loads(line)
                    self._inputs[name].setdefault(digest, []).extend(keys)

    def _objection(self, name: str, source: Path) -> str | None:
        path = self.folder / name
        if not path.exists():
            return None
        if source.exists() and path.samefile(source):
            return "is the input itself"
        if self.overwrite:
            return None
        digest = _digest(path)
        self._read_record()
        if not (versions := self._inputs.get(name)):
            return None if self.recognise(path, source) else "is not known as our output for it"
        if digest not in versions:
            return "was edited or replaced after we wrote it"
        same_input = not set(versions[digest]).isdisjoint(self._input_keys(source))
        return None if same_input else "was made from another input"

    def check(self, name: str, source: Path) -> None:
        """Refuse now what `write` would refuse later."""
        if objection := self._objection(name, source):
            raise FileExistsError(
                f"{source}: {self.folder / name} {objection}. Move it, or {self.advice}"
            )

    def _record(self, name: str, source: Path, content: Path) -> None:
        """Before the file appears, so that no kill leaves one of ours unknown."""
        line = json.dumps([name, _digest(content), *self._input_keys(source)])
        with (self.folder / RECORD).open("a") as file:
            file.write(f"{line}\n")

    @contextmanager
    def write(self, name: str, source: Path) -> Iterator[Path]:
        """Give a temporary path, which becomes the file once the block ends without an error."""
        self.check(name, source)
        with atomic_write(self.folder / name) as partial:
            yield partial
            self._record(name, source, partial)

    def move_in(self, files: dict[str, Path], source: Path) -> None:
        """Give finished files these names, in this order. If one is refused, none is moved."""
        for name, new in files.items():
            old = self.folder / name
            if not (old.is_file() and _digest(old) == _digest(new)):
                self.check(name, source)
        for name, new in files.items():
            self._record(name, source, new)
            with atomic_write(self.folder / name) as partial:
                shutil.move(new, partial)

    def remove(self, name: str, source: Path) -> None:
        """Remove a file if it could be replaced, and otherwise leave it."""
        if self._objection(name, source) is None:
            (self.folder / name).unlink(missing_ok=True)
