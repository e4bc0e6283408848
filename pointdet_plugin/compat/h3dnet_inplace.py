"""H3DNet adds to a ReLU's output in place, which a current torch refuses to differentiate."""

from functools import wraps
from typing import Any

from mmdet3d.models.roi_heads.bbox_heads import H3DBboxHead
from torch import Tensor, nn


def _copy_output(module: nn.Module, inputs: Any, output: Tensor) -> Tensor:
    return output.clone()


def install() -> None:
    initialise = H3DBboxHead.__init__

    @wraps(initialise)
    def wrapper(self: H3DBboxHead, *args: Any, **kwargs: Any) -> None:
        initialise(self, *args, **kwargs)
        self.bbox_pred[0].register_forward_hook(_copy_output)

    H3DBboxHead.__init__ = wrapper
