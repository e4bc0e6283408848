import argparse
import os
import pickle

import numpy as np
import pytest
import torch
from mmengine.logging import HistoryBuffer

from pointdet_plugin.checkpoints import unpickling


class Call:
    """Pickles as a call of a function."""

    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


@pytest.fixture(params=["torch's list", "our unpickler"])
def load(request, monkeypatch):
    if request.param == "our unpickler":
        monkeypatch.setattr(unpickling, "HAS_ALLOW_LIST", False)
    return unpickling.load_restricted


def test_plain_values_load(tmp_path, load):
    content = {
        "weight": torch.ones(2),
        "args": argparse.Namespace(lr=0.1),
        "score": np.float64(0.5),
        "history": HistoryBuffer([1, 3], [1, 1]),
    }
    torch.save(content, tmp_path / "plain.pth")
    loaded = load(tmp_path / "plain.pth")
    assert loaded["weight"].tolist() == [1, 1]
    assert (loaded["args"].lr, loaded["score"], loaded["history"].mean()) == (0.1, 0.5, 2)


def test_code_is_refused(tmp_path, load):
    torch.save(Call(os.mkdir, str(tmp_path / "made")), tmp_path / "code.pth")
    with pytest.raises(pickle.UnpicklingError, match="mkdir"):
        load(tmp_path / "code.pth")
    assert not (tmp_path / "made").exists()


def test_getattr_reaches_only_the_history_statistics(tmp_path, load):
    torch.save(Call(getattr, HistoryBuffer, "__init__"), tmp_path / "attribute.pth")
    with pytest.raises(pickle.UnpicklingError, match="__init__"):
        load(tmp_path / "attribute.pth")
