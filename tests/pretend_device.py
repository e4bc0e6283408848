"""An accelerator for machines without one. It finds tensors in the wrong place, and nothing else.

Its tensors say that they are on the meta device, but hold values, and follow CUDA's rules: they
mix only with host scalars and indices, and must be copied before NumPy may see them.

    python -m tests.pretend_device detect CHECKPOINT SCAN
"""

import sys
from contextlib import contextmanager
from unittest import mock

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_flatten, tree_map

from pointdet_plugin.ops import neighbours, sampling

NAME = "meta"
DEVICE, HOST = torch.device(NAME), torch.device("cpu")
INDEXING = ("aten.index.", "aten.index_put", "aten._index_put")
SEARCHES = {
    "pointdet.farthest_point_sample.default": sampling._run,
    "pointdet.knn.default": neighbours._run,
    "pointdet.ball_query.default": neighbours._run,
}


class DeviceTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, values):
        layout = {"strides": values.stride(), "storage_offset": values.storage_offset()}
        tensor = cls._make_wrapper_subclass(
            cls, values.shape, dtype=values.dtype, device=DEVICE, **layout
        )
        tensor.on_host = values
        return tensor

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        raise RuntimeError(f"{op} met a tensor of the pretend device outside `pretend_device()`")

    def __repr__(self):
        return f"DeviceTensor({self.on_host})"

    def __format__(self, spec):
        return format(self.on_host, spec)

    def tolist(self):
        return self.cpu().tolist()

    def numpy(self, **_):
        raise TypeError("can't convert a device tensor to numpy: copy it to the host first")


class _Device(TorchDispatchMode):
    def __init__(self, float64):
        super().__init__()
        self.float64 = float64
        self.op_count = 0

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, str(op)
        tensors = [value for value in tree_flatten((args, kwargs))[0] if torch.is_tensor(value)]
        placed = {id(one.on_host): one for one in tensors if isinstance(one, DeviceTensor)}
        target = kwargs.get("device")
        if not placed and target != DEVICE:
            return op(*args, **kwargs)
        if name in SEARCHES:  # so that the choice of backend, and its copies, are seen
            with self, _Constructors():
                return SEARCHES[name](*args, **kwargs)

        self.op_count += 1
        strays = [one for one in tensors if one.dim() and not isinstance(one, DeviceTensor)]
        if name.startswith(INDEXING) and isinstance(args[0], DeviceTensor):
            strays = [one for one in strays if not any(one is index for index in args[1])]
        if placed and strays and not name.startswith(("aten.copy_", "pointdet.")):
            raise RuntimeError(f"expected all tensors to be on the same device, in {name}")

        settings = kwargs if target is None else kwargs | {"device": HOST}
        values, settings = tree_map(lambda one: getattr(one, "on_host", one), (args, settings))
        result = op(*values, **settings)
        if target == HOST or (name.startswith("aten.copy_") and args[0].device == HOST):
            return result

        def place(value):
            if not torch.is_tensor(value):
                return value
            if value.dtype == torch.float64 and not self.float64:
                raise TypeError(f"this device has no float64, in {name}")
            written = placed.get(id(value)) if op._schema.is_mutable else None
            is_same = written is not None and written.shape == value.shape
            return written if is_same else DeviceTensor(value)

        return tree_map(place, result)


class _Constructors(TorchFunctionMode):
    """PyTorch turns Python values into true meta tensors, without asking the dispatcher."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, getattr(function, "__name__", "")
        on_device = bool(args) and isinstance(args[0], DeviceTensor)
        if name == "new_tensor" and on_device:
            dtype = kwargs.get("dtype", args[0].dtype)
            values = tree_map(lambda one: getattr(one, "on_host", one), args[1])
            return torch.as_tensor(values, dtype=dtype).to(DEVICE, copy=True)
        if name in ("tensor", "as_tensor") and str(kwargs.get("device")) == NAME:
            return function(*args, **kwargs | {"device": None}).to(DEVICE)
        if name in ("__getitem__", "__setitem__") and on_device:
            keys = args[1] if isinstance(args[1], tuple) else (args[1],)
            keys = tuple(_as_index(key) for key in keys)
            values = [
                one if torch.is_tensor(one) else torch.tensor(one, dtype=args[0].dtype).to(DEVICE)
                for one in args[2:]
            ]
            args = (args[0], keys, *values)
        return function(*args, **kwargs)


def _as_index(key):
    is_sequence = not torch.is_tensor(key) and hasattr(key, "__len__")
    return torch.as_tensor(key) if is_sequence else key


@contextmanager
def pretend_device(float64=True):
    """Make it the machine's GPU. Without `float64`, it is like Apple's. Gives its `op_count`."""
    start_autocast = torch.autocast.__init__

    def on_host(self, device_type, *args, **kwargs):
        start_autocast(self, device_type.replace(NAME, "cpu"), *args, **kwargs)

    with (
        mock.patch("mmengine.device.utils.DEVICE", NAME),
        mock.patch.object(torch.autocast, "__init__", on_host),
        _Constructors(),
        _Device(float64) as device,
    ):
        yield device


if __name__ == "__main__":
    from pointdet_plugin.cli import main

    with pretend_device():
        main(sys.argv[1:])
