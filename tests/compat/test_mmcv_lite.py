import subprocess
import sys

import mmcv.ops
import pytest
import torch

from pointdet_plugin.compat import mmcv_lite

from ..helpers import MMCV_LITE
from ..ops import twins
from ..ops.samples import random_boxes


@pytest.mark.skipif(not MMCV_LITE, reason="needs mmcv-lite")
def test_an_op_that_we_lack_is_named():
    with pytest.raises(NotImplementedError, match=r"`nms` is not in mmcv-lite.*mmcv==2\.1\.0"):
        mmcv.ops.nms(torch.ones(2, 4), torch.ones(2), 0.5)


def test_an_existing_extension_is_left_intact(monkeypatch):
    compiled = sys.modules["mmcv.version"]  # any module that can be found under that name
    monkeypatch.setitem(sys.modules, "mmcv._ext", compiled)
    mmcv_lite.install()
    assert sys.modules["mmcv._ext"] is compiled


def test_without_any_mmcv_the_import_says_what_to_install():
    code = "import sys; sys.modules['mmcv'] = None; from pointdet_plugin import Detector"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install mmcv-lite==2.1.0" in result.stderr


@pytest.mark.parametrize("mode", ["iou", "iof"])
def test_box_iou_rotated_has_mmcvs_meaning(mode):
    """With full mmcv, this checks the expectation itself."""
    a, b = random_boxes(12), random_boxes(12, seed=1)
    expected = torch.zeros(12, 12)
    for i, first in enumerate(map(twins.footprint, a.tolist())):
        for j, second in enumerate(map(twins.footprint, b.tolist())):
            whole = first.union(second) if mode == "iou" else first
            expected[i, j] = first.intersection(second).area / whole.area
    a, b = a[:, [0, 1, 3, 4, 6]], b[:, [0, 1, 3, 4, 6]]
    assert (mmcv.ops.box_iou_rotated(a, b, mode) - expected).abs().max() < 1e-4
    assert (mmcv.ops.box_iou_rotated(a, b, mode, aligned=True) - expected.diag()).abs().max() < 1e-4
