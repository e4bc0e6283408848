import os
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"  # before anything imports Triton
if torch.__version__ < "2.4":  # its activation checkpointing wants a module for every device
    torch.meta = SimpleNamespace()


def _forget_visualisers():
    from mmdet3d.registry import VISUALIZERS
    from mmengine.visualization import Visualizer

    for kind in (Visualizer, *map(VISUALIZERS.get, ("Det3DLocalVisualizer", "ScanVisualizer"))):
        kind._instance_dict.clear()  # or a runner would log into an earlier test's folder


def pytest_configure():
    from mmengine.registry import init_default_scope

    import pointdet_plugin  # noqa: F401  (with mmcv-lite, mmdet3d imports only after the plugin)

    init_default_scope("mmdet3d")


@pytest.fixture(autouse=True)
def fresh_state():
    from mmengine.registry import init_default_scope
    from mmengine.runner import set_random_seed

    _forget_visualisers()
    set_random_seed(0)
    yield
    _forget_visualisers()
    init_default_scope("mmdet3d")


@pytest.fixture
def two_threads():
    """`make test` gives a process one thread, with which no kernel would split its work."""
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(params=["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"])
def device(request):
    return request.param


@pytest.fixture
def exact_device(device, monkeypatch):
    """Without TF32, and without mmcv's search kernels, which break ties in no fixed way."""
    if device == "cuda":
        monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
        monkeypatch.setattr("pointdet_plugin.ops.backends.has_mmcv_cuda", lambda: False)
    return device


@pytest.fixture(scope="session")
def real_data():
    """A folder with one ScanNet scan and one SUN RGB-D frame, which may not be redistributed."""
    beside_checkout = Path(__file__).parents[1] / "shared" / "data"
    folder = Path(os.environ.get("POINTDET_REAL_DATA", beside_checkout))
    if not folder.is_dir():
        pytest.skip("no real scans: set POINTDET_REAL_DATA")
    return folder


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A checkpoint that knows `scans.yard`, made as the docs say, with a shorter schedule."""
    from pointdet_plugin.cli import main
    from tests.scans import write_yards

    folder = tmp_path_factory.mktemp("trained")
    main(
        ["create-data", "custom", str(write_yards(folder / "scans", 20)), "--out", f"{folder}/set"]
    )
    short = ["train_cfg.max_epochs=3", "train_dataloader.dataset.times=12"]
    main(
        ["train", f"{folder}/set/config.py", "--work-dir", f"{folder}/run", "--cfg-options", *short]
    )
    return folder / "run" / "epoch_3.pth"


@pytest.fixture(params=[True, False], ids=["float64", "no float64"])
def on_device(request):
    """Gives a block in which the pretend device is the machine's GPU, and must be used."""
    from tests.pretend_device import pretend_device

    @contextmanager
    def block():
        with pretend_device(float64=request.param) as device:
            yield
        assert device.op_count > 0

    return block
