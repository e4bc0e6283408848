"""A checkpoint and a data set of format version 1 still give what they gave."""

import json

import pytest
from numpy.testing import assert_allclose

from pointdet_plugin import Detector
from pointdet_plugin.checkpoints import read_checkpoint
from pointdet_plugin.cli import main

from ..helpers import logged_metrics
from ..scans import found_share
from .archive import unpack_format_1


@pytest.fixture
def expected(tmp_path, monkeypatch):
    monkeypatch.chdir(unpack_format_1(tmp_path))
    return json.loads((tmp_path / "expected.json").read_text())


def test_it_detects_the_same_boxes(expected):
    found = Detector("run/epoch_2.pth", device="cpu")("scan.npy")
    assert found.names.tolist() == expected["names"]
    assert_allclose(found.boxes, expected["boxes"], atol=1e-4)
    assert_allclose(found.scores, expected["scores"], atol=1e-4)


def test_it_scores_the_same(expected):
    main(["test", "tiny.py", "run/epoch_2.pth", "--work-dir", "tested"])
    metrics = logged_metrics("tested")
    assert {key: metrics[key] for key in expected["metrics"]} == pytest.approx(expected["metrics"])


def test_it_resumes_with_its_optimiser(expected):
    main(["train", "tiny.py", "--work-dir", "run", "--resume"])
    resumed = read_checkpoint("run/epoch_3.pth")
    states = resumed["optimizer"]["state"].values()
    assert max(int(state.get("step", 0)) for state in states) == 600
    assert resumed["meta"]["iter"] == 600
    found = Detector("run/epoch_3.pth")("scan.npy")
    assert found_share(found.boxes, found.names, expected["boxes"][:4], expected["names"][:4]) == 1
