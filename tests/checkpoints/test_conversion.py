"""What conversion refuses. ../models/test_parity.py checks what it writes."""

import os

import numpy as np
import pytest
import torch
from mmengine.config import Config

from pointdet_plugin.checkpoints.unpickling import load_restricted
from pointdet_plugin.cli import main

from ..reference.seeded_checkpoint import seeded_checkpoint
from .test_unpickling import Call

CONFIG = "3detr_1xb8_scannet-3d"


@pytest.fixture(scope="module")
def released():
    return seeded_checkpoint("3detr_scannet")


@pytest.fixture
def refusal(tmp_path):
    def convert(content, *options, config=CONFIG):
        official = tmp_path / "official.pth"
        official.write_bytes(content) if isinstance(content, bytes) else torch.save(
            content, official
        )
        with pytest.raises(SystemExit) as stop:
            main(
                ["convert-checkpoint", config, str(official), str(tmp_path / "ours.pth"), *options]
            )
        assert list(tmp_path.iterdir()) == [official]
        return str(stop.value)

    return convert


def test_a_whole_training_checkpoint_converts(tmp_path, released):
    optimizer = torch.optim.AdamW([torch.ones(1)]).state_dict()
    best = {0.25: {"mAP": np.float32(0.6), "AR": np.float64(0.8)}}
    torch.save(released | {"optimizer": optimizer, "best_val_metrics": best}, tmp_path / "in.pth")
    main(
        ["convert-checkpoint", CONFIG, str(tmp_path / "in.pth"), str(tmp_path / "new" / "out.pth")]
    )
    meta = load_restricted(tmp_path / "new" / "out.pth")["meta"]
    assert meta["dataset_meta"]["classes"][:2] == ("cabinet", "bed")
    assert Config.fromstring(meta["cfg"], ".py").model.bbox_head.num_classes == 18


def test_a_colour_checkpoint_converts(tmp_path):
    checkpoint = seeded_checkpoint("3detr-m_scannet")
    checkpoint["args"].use_color = True
    weight = checkpoint["model"]["pre_encoder.mlp_module.layer0.conv.weight"] = torch.randn(
        64, 6, 1, 1
    )
    torch.save(checkpoint, tmp_path / "in.pth")
    main(
        [
            "convert-checkpoint",
            "3detr-m-color_1xb8_scannet-3d",
            str(tmp_path / "in.pth"),
            str(tmp_path / "out.pth"),
        ]
    )
    ours = load_restricted(tmp_path / "out.pth")["state_dict"]
    assert torch.equal(ours["backbone.pre_encoder.mlp.linears.0.weight"], weight[..., 0, 0])


def test_another_model_is_refused(refusal, released):
    assert "enc_type is 'vanilla' in the checkpoint" in refusal(
        released, config="3detr-m_1xb8_scannet-3d"
    )
    assert "dataset_name is 'scannet'" in refusal(released, config="3detr_1xb8_sunrgbd-3d")
    assert "nqueries is 256" in refusal(
        released, "--cfg-options", "model.bbox_head.queries.num_queries=9"
    )
    assert "lists others" in refusal(
        released, "--cfg-options", "test_dataloader.dataset.metainfo.classes=[bed]"
    )


def test_every_weight_must_fit(refusal, released):
    weights = released["model"] | {
        "extra.weight": torch.ones(1),
        "decoder.norm.weight": torch.ones(3),
    }
    del weights["decoder.norm.bias"]
    message = refusal({"model": weights})
    assert "1 missing: bbox_head.decoder.norm.bias" in message
    assert "1 not in the model: extra.weight" in message
    assert "1 of the wrong shape: bbox_head.decoder.norm.weight (3,) for (256,)" in message


def test_other_files_are_refused(refusal, tmp_path):
    assert "it would run" in refusal({"model": Call(os.mkdir, str(tmp_path / "made"))})
    assert "not an official checkpoint" in refusal({"state_dict": {}})
    cut_off = (tmp_path / "official.pth").read_bytes()[:200]
    for content in (b"", b"<html>Not found</html>", cut_off):
        assert "damaged, or is not a PyTorch checkpoint" in refusal(content)


def test_the_input_is_never_overwritten(tmp_path):
    official = tmp_path / "official.pth"
    official.write_text("precious")
    with pytest.raises(SystemExit, match="choose another name"):
        main(["convert-checkpoint", CONFIG, str(official), str(official)])
    assert official.read_text() == "precious"


def test_only_an_earlier_conversion_is_replaced(tmp_path, released):
    torch.save(released, official := tmp_path / "official.pth")
    arguments = ["convert-checkpoint", CONFIG, str(official), str(out := tmp_path / "out.pth")]
    main(arguments)
    main(arguments)
    (tmp_path / ".pointdet-outputs").unlink(missing_ok=True)  # as an earlier release left it
    main(arguments)
    torch.save({"meta": {}, "state_dict": {"trained": torch.ones(1)}}, out)
    with pytest.raises(SystemExit, match="choose another name"):
        main(arguments)
    assert list(load_restricted(out)["state_dict"]) == ["trained"]


def test_a_point_transformer_of_another_form_is_refused(refusal):
    official, config = seeded_checkpoint("ptv1_s3dis"), "ptv1_4xb4_s3dis-seg"
    for option, message in (
        ("model.backbone.strides=[1,2,2,2,2]", "strides is (1, 4, 4, 4, 4)"),
        ("model.backbone.attention.position=values", "position is 'both'"),
        ("model.backbone.attention.share=4", "of the wrong shape"),
    ):
        assert message in refusal(official, "--cfg-options", option, config=config)
