"""mmengine picks its device once, on import, and a run cannot choose another."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from mmengine.device import utils


@contextmanager
def running_on(device: torch.device) -> Iterator[None]:
    if device.type == "cuda" and device.index is not None:
        torch.cuda.set_device(device)
    previous, utils.DEVICE = utils.DEVICE, device.type
    try:
        yield
    finally:
        utils.DEVICE = previous
