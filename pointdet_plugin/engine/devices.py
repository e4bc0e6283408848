"""Where a model runs."""

import torch
from mmengine.device import get_device


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """The named device, or else the machine's GPU.

    Apple's is used only by name: the search ops would run on the CPU anyway, without the fused
    layers that it has.
    """
    if name is None:
        return torch.device("cpu" if get_device() == "mps" else get_device())
    try:
        torch.empty(0, device=name)
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise ValueError(f"the device {name} cannot be used: {cause}") from error
    return torch.device(name)


def all_devices() -> list[torch.device]:
    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    return list(map(torch.device, dict.fromkeys(["cpu", *(gpus or [get_device()])])))
