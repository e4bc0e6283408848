"""The version of what users store: checkpoints and prepared data sets."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from .. import __version__

FORMAT_VERSION = 1  # raise it, with a migration, when an older release would misread a new file
STAMP = {"pointdet_format": FORMAT_VERSION, "pointdet_version": __version__}


def check_version(path: str | PathLike[str], meta: Mapping[str, Any]) -> None:
    """A file with no stamp is MMDetection3D's or is older than stamps, and reads as version 1."""
    version = meta.get("pointdet_format", 1)
    if not isinstance(version, int) or version > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version}, from pointdet-plugin "
            f"{meta.get('pointdet_version')}. This is {__version__}, which reads up to version "
            f"{FORMAT_VERSION}: upgrade it"
        )
