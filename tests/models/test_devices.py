"""A training step on the meta device, which holds no values, and so cannot be waited for."""

import pytest
import torch
from mmdet3d.registry import MODELS
from mmdet3d.structures import Det3DDataSample
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_flatten

from benchmarks.device_costs import STEPS, step_costs

from ..helpers import load_config, room_batch, seg_sample

MATCHERS = {
    "3detr_1xb8_sunrgbd-3d": 1,
    "3detr-m_1xb8_scannet-3d": 1,
    "ptv1-3detr_1xb8_scannet-3d": 1,
    "pointdet_1xb8_scannet-3d": 2,
    "pointdet_1xb8_sunrgbd-3d": 2,
    "ptv1_4xb4_s3dis-seg": 0,
    "ptv1_1xb32_modelnet40-cls": 0,
}


def model_and_batch(name, num_points=2100):
    model = MODELS.build(load_config(name).model)
    inputs, samples = room_batch(2, num_points, oriented="sunrgbd" in name)
    extra = model.backbone.in_channels - 3
    points = [torch.cat([xyz, torch.rand(len(xyz), extra)], dim=1) for xyz in inputs["points"]]
    if name.endswith("seg"):
        samples = [seg_sample(torch.arange(num_points) % 5) for _ in points]
    if name.endswith("cls"):
        samples = [Det3DDataSample(metainfo={"gt_label": label}) for label in (0, 1)]
    return model, points, samples


class Transfers(TorchFunctionMode):
    """Counts copies to the host, and lists calls that wait for the device or mix devices."""

    def __init__(self):
        super().__init__()
        self.to_host, self.faults = 0, []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, getattr(function, "__name__", "")
        if name == "cpu" and args[0].is_meta:
            self.to_host += 1
            return torch.rand(args[0].shape)
        result = function(*args, **kwargs)
        given = [value for value in tree_flatten((args, kwargs))[0] if torch.is_tensor(value)]
        from_host = name in ("new_tensor", "tensor") or any(v.is_cpu and v.dim() for v in given)
        is_allowed = kwargs.get("non_blocking") or "pointdet" in str(function)  # scene boundaries
        if from_host and torch.is_tensor(result) and result.is_meta and not is_allowed:
            self.faults.append(name)
        return result


def test_the_watch_notices_a_blocking_copy_and_a_mixed_call():
    with Transfers() as seen:
        torch.empty(3, device="meta").new_tensor([1.0]).index_select(0, torch.tensor([0]))
    assert seen.faults == ["new_tensor", "index_select"]


@pytest.mark.parametrize("name", MATCHERS)
def test_a_step_stays_on_its_device_but_for_the_matchers_copy(name):
    model, points, samples = model_and_batch(name)
    model, points = model.to("meta"), [scene.to("meta") for scene in points]
    samples = [sample.to("meta") for sample in samples]
    with Transfers() as seen:
        loss = model.parse_losses(model({"points": points}, samples, "loss"))[0]
    loss.backward()
    assert (seen.faults, seen.to_host) == ([], MATCHERS[name])
    assert [name for name, weight in model.named_parameters() if weight.grad is None] == []


@pytest.mark.parametrize("name", ["3detr_rooms", "pointdet_rooms-oriented", "ptv1_rooms-seg"])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_keeps_the_losses_in_float32(name, dtype, device):
    if device == "cpu" and dtype == torch.float16 and torch.__version__ < "2.5":
        pytest.skip("no float16 autocast on a CPU")
    model, points, samples = model_and_batch(name, 600)
    batch = {"points": [scene.to(device) for scene in points]}, [one.to(device) for one in samples]
    exact = model.to(device).eval().parse_losses(model(*batch, "loss"))[0]
    with torch.autocast(device, dtype):
        assert model.parse_losses(model(*batch, "loss"))[0].item() == pytest.approx(
            exact.item(), rel=0.05
        )
        loss, terms = model.parse_losses(model.train()(*batch, "loss"))
    loss.backward()
    assert {term.dtype for term in terms.values()} == {torch.float32}
    assert all(weight.grad.isfinite().all() for weight in model.parameters())


@pytest.mark.parametrize("name", STEPS)
def test_a_step_keeps_to_its_budget_of_ops_and_memory(name):
    costs = step_costs(name)
    assert costs.forward_ops <= (3500 if "pointdet" in name else 2000)
    assert "ptv1" not in name or costs.saved_gigabytes <= 7
