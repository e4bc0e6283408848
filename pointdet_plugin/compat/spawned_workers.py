"""A spawned data worker, as on Windows and macOS, unpickles its dataset before any plugin loads.

With mmcv-lite it then cannot import mmdet3d, and otherwise it runs without our fixes.
"""

from typing import Any


def _new(kind: type) -> Any:
    return object.__new__(kind)


def _reduce(self: Any, protocol: int) -> tuple[Any, ...]:
    # A pickle names the function before its arguments, and so imports the plugin first.
    return _new, (type(self),), *object.__reduce_ex__(self, max(protocol, 2))[2:]


def install() -> None:
    # Here, because a worker imports this module first, and importing mmdet3d calls `install`.
    from mmdet3d.datasets import CBGSDataset, Det3DDataset, Seg3DDataset

    for dataset in (Det3DDataset, Seg3DDataset, CBGSDataset):
        dataset.__reduce_ex__ = _reduce
