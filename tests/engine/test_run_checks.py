import copy
import os
import shutil

import mmengine
import numpy as np
import pytest
import torch
from mmdet3d.registry import DATASETS, MODELS
from mmengine.evaluator import Evaluator
from mmengine.hooks import Hook
from mmengine.registry import HOOKS
from mmengine.runner import set_random_seed

from pointdet_plugin import Detector
from pointdet_plugin.checkpoints import read_checkpoint
from pointdet_plugin.checkpoints import versions as formats
from pointdet_plugin.cli import main
from pointdet_plugin.engine.formatted_config import FormattedOnceConfig
from pointdet_plugin.models.losses.terms import SetGIoULoss

from ..checkpoints.test_unpickling import Call
from ..cli.test_train_and_test import rooms_arguments
from ..helpers import ROOT, as_arguments, load_config, write_benchmark


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    main(
        [
            "train",
            "3detr_rooms",
            "--tensorboard",
            *rooms_arguments(folder, {"train_cfg.max_epochs": 1}),
        ]
    )
    return folder / "work"


def changed(run, path, **meta):
    checkpoint = read_checkpoint(run / "epoch_1.pth")
    checkpoint["meta"].update(meta)
    torch.save(checkpoint, path)
    return str(path)


def test_a_run_saves_its_best_checkpoint_and_logs_to_tensorboard(run):
    assert read_checkpoint(next(run.glob("best_*.pth")))["meta"]["pointdet_format"] == 1
    assert b"mAP_0.25" in next(run.glob("*/vis_data/events.out.tfevents.*")).read_bytes()


def test_a_checkpoint_from_before_format_stamps_resumes(run, tmp_path):
    checkpoint = read_checkpoint(run / "epoch_1.pth")
    for key in formats.STAMP:
        del checkpoint["meta"][key]
    for key in ("batches_done", "epoch_validated"):
        del checkpoint["message_hub"]["runtime_info"][key]
    torch.save(checkpoint, tmp_path / "old.pth")
    main(
        ["train", "3detr_rooms", "--resume", str(tmp_path / "old.pth"), *rooms_arguments(tmp_path)]
    )
    assert read_checkpoint(tmp_path / "work" / "epoch_2.pth")["meta"]["iter"] == 4


def test_newer_formats_are_refused_by_name(run, tmp_path, monkeypatch):
    newer = changed(run, tmp_path / "newer.pth", pointdet_format=2, pointdet_version="9.0")
    words = r"has format version 2, from pointdet-plugin 9\.0"
    with pytest.raises(ValueError, match=rf"newer\.pth {words}"):
        main(["test", "3detr_rooms", newer, *rooms_arguments(tmp_path)])
    with pytest.raises(ValueError, match=words):
        Detector(newer)
    monkeypatch.setitem(formats.STAMP, "pointdet_format", 2)
    with pytest.raises(ValueError, match=r"infos\.pkl has format version 2"):
        main(["train", "3detr_rooms", *rooms_arguments(tmp_path / "fresh")])


@pytest.mark.parametrize("flag", ["--resume", "--finetune", "Pretrained"])
def test_a_checkpoints_pickle_is_never_run(run, tmp_path, flag):
    path = changed(run, tmp_path / "a.pth", extra=Call(os.mkdir, str(tmp_path / "made")))
    pretrained = {"model.backbone.init_cfg.type": flag, "model.backbone.init_cfg.checkpoint": path}
    flags, options = ([], pretrained) if flag == "Pretrained" else ([flag, path], {})
    with pytest.raises(ValueError, match=r"a\.pth was not loaded: it would run posix\.mkdir"):
        main(["train", "3detr_rooms", *flags, *rooms_arguments(tmp_path, options)])
    assert not (tmp_path / "made").exists()


def test_a_checkpoints_config_is_not_run_on_resuming(run, tmp_path):
    code = f"import os\nos.mkdir({str(tmp_path / 'made')!r})"
    path = changed(run, tmp_path / "a.pth", config=code, cfg=code)
    main(["train", "3detr_rooms", "--resume", path, *rooms_arguments(tmp_path)])
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("words", "config", "options"),
    [
        ("does not fit", "3detr_rooms --resume", {"model.bbox_head.decoder.ffn_channels": 8}),
        ("does not fit", "ptv1_rooms-seg --finetune", {}),
    ],
)
def test_weights_that_cannot_serve_are_an_error(run, tmp_path, words, config, options):
    with pytest.raises(ValueError, match=words):
        main(
            [
                "train",
                *config.split(),
                str(run / "epoch_1.pth"),
                *rooms_arguments(tmp_path, options),
            ]
        )


def test_testing_with_the_classes_in_another_order_is_an_error(run, tmp_path):
    options = {
        "test_dataloader.dataset.metainfo.classes": "[table,bed,sofa,chair,cabinet,bookshelf]"
    }
    with pytest.raises(ValueError, match=r"metainfo\.classes"):
        main(["test", "3detr_rooms", str(run / "epoch_1.pth"), *rooms_arguments(tmp_path, options)])


@MODELS.register_module()
class SpoiltLoss(SetGIoULoss):
    """From the third step, its value or else only its gradient is not finite."""

    def __init__(self, value, **kwargs):
        super().__init__(**kwargs)
        self.value, self.steps = value, 0

    def forward(self, predictions, targets):
        self.steps += 1
        loss = super().forward(predictions, targets)
        spoilt = loss * torch.nan if self.value else (loss - loss).sqrt()
        return loss if self.steps < 3 else spoilt


@HOOKS.register_module()
class Spy(Hook):
    def before_train_iter(self, runner, batch_idx, data_batch):
        Spy.model, Spy.before = runner.model, [one.clone() for one in runner.model.parameters()]


@pytest.mark.parametrize("value", [True, False])
def test_nan_never_reaches_the_weights(tmp_path, value):
    loss = "model.bbox_head.losses.giou"
    options = {
        f"{loss}.type": "SpoiltLoss",
        f"{loss}.value": value,
        "default_hooks.spy.type": "Spy",
    }
    with pytest.raises(
        FloatingPointError, match=r"not finite.*\nThe batch held: .*room_0000\d\.bin"
    ):
        main(["train", "3detr_rooms", *rooms_arguments(tmp_path, options)])
    assert all(map(torch.equal, Spy.model.parameters(), Spy.before))


def relabel(folder):
    infos = mmengine.load(folder / "scannet_infos_train.pkl")
    infos["data_list"][0]["instances"][0]["bbox_label_3d"] = 18
    mmengine.dump(infos, folder / "scannet_infos_train.pkl")


DETECTOR, SEGMENTOR = "3detr_1xb8_scannet-3d", "ptv1_4xb4_scannet-seg"
FAULTS = [
    (DETECTOR, {"val_dataloader.dataset.data_root": "x"}, None, r"data_root .* val_dataloader"),
    (DETECTOR, {}, lambda folder: (folder / "points/scan1.bin").unlink(), r"scan1\.bin does not"),
    (DETECTOR, {}, lambda folder: (folder / "points/scan1.bin").write_text(""), "no points"),
    (DETECTOR, {}, relabel, r"scan0\.bin a box of label 18"),
    (DETECTOR, {"model.backbone.in_channels": 6}, None, r"set model\.backbone\.in_channels=3"),
    (DETECTOR, {"train_dataloader.dataset.metainfo.classes": "[tree,]"}, None, "create-data"),
    (SEGMENTOR, {"model.decode_head.ignore_index": 255}, None, "ignore_index=20"),
    (
        SEGMENTOR,
        {},
        lambda folder: np.array([99]).tofile(folder / "semantic_mask/scan1.bin"),
        "label 99",
    ),
]


@pytest.mark.parametrize(("config", "options", "spoil", "words"), FAULTS)
def test_a_fault_in_the_data_stops_before_training(
    tmp_path, monkeypatch, config, options, spoil, words
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Spy, "model", None, raising=False)
    folder = write_benchmark(tmp_path / "data" / "scannet", "scannet")
    if spoil:
        spoil(folder)
    with pytest.raises((ValueError, FileNotFoundError), match=words):
        main(["train", config, *as_arguments(options | {"default_hooks.spy.type": "Spy"})])
    assert Spy.model is None


SCORED = [path.stem for path in sorted(ROOT.glob("configs/[!_]*/*.py")) if "-cls" not in path.stem]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("benchmarks")
    for name in ("scannet", "sunrgbd", "s3dis"):
        write_benchmark(folder / "data" / name, name)
    return folder


def oracle(dataset, everything, number):
    """Predicts by class name, from the training labels of a dataset that has every class."""
    sample, names = dataset[number]["data_samples"].to_dict(), list(dataset.metainfo["classes"])
    table = np.array(
        [*(names.index(n) if n in names else -1 for n in everything.metainfo["classes"]), -1]
    )
    if hasattr(dataset, "ignore_index"):
        ids = np.fromfile(everything.get_data_info(number)["pts_semantic_mask_path"], np.int64)
        labels = table[everything.seg_label_mapping[ids].clip(max=len(table) - 1)]
        return sample | {"pred_pts_seg": {"pts_semantic_mask": labels.clip(min=0)}}
    truth = everything.get_ann_info(number)
    labels = table[truth["gt_labels_3d"]]
    kept = np.flatnonzero(labels >= 0)
    found = {"labels_3d": torch.tensor(labels[kept]), "scores_3d": torch.ones(len(kept))}
    return sample | {"pred_instances_3d": found | {"bboxes_3d": truth["gt_bboxes_3d"][kept]}}


@pytest.mark.parametrize("name", SCORED)
def test_a_perfect_predictor_scores_one_with_any_choice_of_classes(data, monkeypatch, name):
    monkeypatch.chdir(data)
    config = load_config(name)
    settings = config.test_dataloader.dataset
    settings.update({"num_rooms": 2} if "num_rooms" in settings else {})
    everything = DATASETS.build(copy.deepcopy(settings))
    classes = list(everything.metainfo["classes"])
    for chosen in (classes, classes[::-1], classes[5:0:-1]):
        dataset = DATASETS.build({**settings, "metainfo": {"classes": chosen}})
        evaluator = Evaluator(config.test_evaluator)
        evaluator.dataset_meta = dataset.metainfo
        evaluator.process([oracle(dataset, everything, number) for number in range(len(dataset))])
        scores = evaluator.evaluate(len(dataset))
        assert scores.get("miou", scores.get("mAP_0.50")) == 1, chosen


@pytest.mark.parametrize(
    "name", ["votenet_ptv1_scannet-3d", "mmdet3d::votenet/votenet_8xb8_scannet-3d.py"]
)
def test_stock_validation_takes_the_same_points_for_a_seed(data, monkeypatch, name):
    monkeypatch.chdir(data)

    def points(seed):
        set_random_seed(seed)
        dataset = DATASETS.build(load_config(name).val_dataloader.dataset)
        assert torch.equal(dataset[0]["inputs"]["points"], dataset[0]["inputs"]["points"])
        return dataset[0]["inputs"]["points"]

    assert torch.equal(points(1), points(1))
    assert not torch.equal(points(1), points(2))


@pytest.mark.parametrize("name", [path.stem for path in ROOT.glob("configs/mix/*.py")])
def test_the_mixed_configs_drop_a_nan_point(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    path = write_benchmark(tmp_path / "data" / "scannet", "scannet") / "points" / "scan0.bin"
    np.where(np.arange(18000) == 2, np.nan, np.fromfile(path, "f4")).astype("f4").tofile(path)
    for loader in (load_config(name).train_dataloader, load_config(name).val_dataloader):
        assert DATASETS.build(loader.dataset)[0]["inputs"]["points"].isfinite().all()


def test_other_callers_keep_torch_load(tmp_path, monkeypatch):
    torch.save(torch.ones(2), tmp_path / "plain.pt")
    loaded = []
    monkeypatch.setattr(
        "pointdet_plugin.models.heads.ThreeDETRHead.init_weights",
        lambda _: loaded.append(torch.load(tmp_path / "plain.pt").tolist()),
    )
    main(["train", "3detr_rooms", *rooms_arguments(tmp_path, {"train_cfg.max_epochs": 1})])
    assert loaded == [[1, 1]]


def test_a_downloaded_checkpoint_is_never_run(run, tmp_path, monkeypatch):
    path = changed(run, tmp_path / "a.pth", extra=Call(os.mkdir, str(tmp_path / "made")))
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setattr(torch.hub, "download_url_to_file", lambda _, to: shutil.copy(path, to))
    flags = ["--finetune", "https://example.invalid/a.pth"]
    with pytest.raises(ValueError, match=r"a\.pth was not loaded: it would run posix\.mkdir"):
        main(["train", "3detr_rooms", *flags, *rooms_arguments(tmp_path)])


def test_a_changed_config_is_formatted_anew():
    config = FormattedOnceConfig.of(load_config("3detr_rooms"))
    before = config.pretty_text
    config.randomness.seed = 123
    assert config.pretty_text == before.replace("dict(seed=0)", "dict(seed=123)") != before
