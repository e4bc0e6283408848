"""Unpickles tensors and the plain values of mmengine's checkpoints, and nothing that runs code."""

import argparse
import pickle
import zipfile
from os import PathLike
from types import SimpleNamespace
from typing import IO, Any

import numpy as np
import torch
from mmengine.config import ConfigDict
from mmengine.logging import HistoryBuffer

HAS_ALLOW_LIST = torch.__version__ >= "2.6"


def _history_statistic(owner: Any, name: str) -> Any:
    """Stands in for `getattr`, which a pickled HistoryBuffer uses to name its own methods."""
    if owner is not HistoryBuffer or name not in ("min", "max", "mean", "current"):
        raise pickle.UnpicklingError(f"the checkpoint asks for the attribute {name!r}")
    return getattr(HistoryBuffer, name)


def _plain_values() -> dict[str, Any]:
    dtypes = {type(np.dtype(code)) for code in "?bBhHiIlLqQefdU"}
    classes = [argparse.Namespace, ConfigDict, HistoryBuffer, np.ndarray, np.dtype, *dtypes]
    allowed: dict[str, Any] = {f"{kind.__module__}.{kind.__name__}": kind for kind in classes}
    allowed["builtins.getattr"] = _history_statistic
    for module in ("numpy.core.multiarray", "numpy._core.multiarray"):  # NumPy 1, NumPy 2
        allowed[f"{module}._reconstruct"] = np.empty(0).__reduce__()[0]
        allowed[f"{module}.scalar"] = np.float64().__reduce__()[0]
    return allowed


class _ListedUnpickler(pickle.Unpickler):
    """The same list for a torch before 2.6, whose own cannot be extended."""

    TENSOR_PARTS = (
        "_codecs.encode",
        "collections.Counter",
        "collections.OrderedDict",
        "torch._utils._rebuild_parameter",
        "torch._utils._rebuild_tensor_v2",
    )

    def find_class(self, module: str, name: str) -> Any:
        path = f"{module.replace('__builtin__', 'builtins')}.{name}"
        if path in self.TENSOR_PARTS:
            return super().find_class(module, name)
        if (value := _plain_values().get(path)) is None:
            raise pickle.UnpicklingError(f"Unsupported global: GLOBAL {path}")
        return value


def load_restricted(path: str | PathLike[str] | IO[bytes]) -> Any:
    """Read tensors and plain values onto the CPU, and refuse a file that holds anything else."""
    if HAS_ALLOW_LIST:
        allow_plain_values()
        return torch.load(path, map_location="cpu", weights_only=True)
    with zipfile.ZipFile(path) as archive:  # other formats, and TorchScript, bypass the unpickler
        if any(name.endswith("/constants.pkl") for name in archive.namelist()):
            raise pickle.UnpicklingError("the file is a TorchScript program")
    if not isinstance(path, str | PathLike):
        path.seek(0)
    listed = SimpleNamespace(
        __name__="pickle",
        Unpickler=_ListedUnpickler,
        load=lambda file, **_: _ListedUnpickler(file).load(),
    )
    return torch.load(path, map_location="cpu", pickle_module=listed, weights_only=False)


def allow_plain_values() -> None:
    if HAS_ALLOW_LIST:
        allowed: list[Any] = [(value, name) for name, value in _plain_values().items()]
        torch.serialization.add_safe_globals(allowed)
