"""mmengine's checkpoint loaders refuse its own files from torch 2.6, and run any pickle before it.

They also do that on any torch for a URL.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

import torch

from ..checkpoints import read_checkpoint
from ..checkpoints.unpickling import allow_plain_values


class _RestrictedTorch:
    """What mmengine's loaders see in place of `torch`. Every other caller keeps `torch.load`."""

    def __getattr__(self, name: str) -> Any:
        return getattr(torch, name)

    @staticmethod
    def load(file: Any, *_: Any, **__: Any) -> dict[str, Any]:
        return read_checkpoint(file)


def _load_url(url: str, model_dir: str | None = None, **_: Any) -> dict[str, Any]:
    cached = Path(model_dir or f"{torch.hub.get_dir()}/checkpoints", Path(urlparse(url).path).name)
    if not cached.exists():
        cached.parent.mkdir(parents=True, exist_ok=True)
        torch.hub.download_url_to_file(url, str(cached))
    return read_checkpoint(cached)


@contextmanager
def restricted_loading() -> Iterator[None]:
    """Within this, mmengine's loaders use `read_checkpoint`."""
    loaders: Any = import_module("mmengine.runner.checkpoint")
    previous = loaders.torch, loaders.load_url
    loaders.torch, loaders.load_url = _RestrictedTorch(), _load_url
    try:
        yield
    finally:
        loaders.torch, loaders.load_url = previous


def install() -> None:
    allow_plain_values()
