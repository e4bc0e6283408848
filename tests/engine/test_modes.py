"""Training in mixed precision, and compiled."""

import pytest
import torch

from pointdet_plugin.checkpoints import read_checkpoint
from pointdet_plugin.cli import main

from ..cli.test_train_and_test import rooms_arguments


def first_loss(folder, config, flags=(), options=None):
    options = {"train_cfg.max_epochs": 1, **(options or {})}
    main(["train", config, *flags, *rooms_arguments(folder, options)])
    saved = read_checkpoint(folder / "work" / "epoch_1.pth")
    assert all(weight.isfinite().all() for weight in saved["state_dict"].values())
    return saved["message_hub"]["log_scalars"]["train/loss"].data[0][0]


def test_amp_gives_nearly_the_same_loss(tmp_path):
    exact, mixed = (first_loss(tmp_path, "pointdet_rooms", flags) for flags in ([], ["--amp"]))
    assert exact != mixed == pytest.approx(exact, rel=0.05)


@pytest.mark.parametrize(
    ("config", "backend"),
    [
        ("pointdet_rooms", "eager"),
        *(
            pytest.param(config, "inductor", marks=pytest.mark.slow)
            for config in ("pointdet_rooms", "3detr_rooms")
        ),
    ],
)
def test_a_compiled_model_gives_the_same_loss(tmp_path, config, backend):
    if torch.__version__ < "2.4":
        pytest.skip("its compiler cannot trace named tuples")
    torch._dynamo.reset()
    torch._dynamo.utils.counters.clear()
    options = {"compile": True} if backend == "inductor" else {"compile.backend": backend}
    compiled = first_loss(tmp_path, config, options=options)
    assert torch._dynamo.utils.counters["stats"]["unique_graphs"] > 0
    assert compiled == pytest.approx(first_loss(tmp_path, config), rel=0.05)
