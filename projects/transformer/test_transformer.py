import json
import math
from pathlib import Path

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from pointdet_plugin.checkpoints.weights import rename
from pointdet_plugin.cli import main

from .data import PAD, read_pairs
from .model import Translator
from .numbers import in_words, write_task
from .translate import translate

SOURCE = torch.tensor([[5, 6, 7, 8, 2], [9, 4, 2, PAD, PAD]])
TARGET = torch.tensor([[1, 7, 7, 4], [1, 5, 9, 6]])
FROM_TORCH = [
    (r"^encoder\.layers", "encoder"),
    (r"^encoder\.norm", "encoder_norm"),
    (r"self_attn", "self_attention"),
    (r"multihead_attn", "cross_attention"),
    (r"out_proj", "out"),
    (r"linear1", "ffn.hidden"),
    (r"linear2", "ffn.out"),
    (r"norm1", "self_norm"),
    (r"(decoder.*)norm2", r"\1cross_norm"),
    (r"norm[23]", "ffn_norm"),
]


def small(post_norm=True):
    layer = {"channels": 16, "num_heads": 2, "ffn_channels": 24, "dropout": 0.0}
    return Translator(10, layer | {"post_norm": post_norm}, num_layers=2)


@pytest.mark.filterwarnings("ignore:enable_nested_tensor")
@pytest.mark.parametrize("post_norm", [True, False])
def test_it_equals_torchs_transformer(post_norm):
    ours = small(post_norm)
    torchs = nn.Transformer(16, 2, 2, 2, 24, 0.0, batch_first=True, norm_first=not post_norm)
    weights = {"embedding.weight": ours.embedding.weight}
    for name, weight in torchs.named_parameters():
        name = rename(name, FROM_TORCH)
        weight.data += 0.1 * torch.randn_like(weight)
        parts = zip(("query.", "key.", "value."), weight.chunk(3), strict=True)
        parts = parts if "in_proj_" in name else [("", weight)]
        weights |= {name.replace("in_proj_", part): value for part, value in parts}
    ours.load_state_dict(weights)
    expected = torchs(
        ours.embed(SOURCE),
        ours.embed(TARGET),
        tgt_mask=nn.Transformer.generate_square_subsequent_mask(4),
        src_key_padding_mask=SOURCE == PAD,
        memory_key_padding_mask=SOURCE == PAD,
    )
    assert_close(ours.decode(TARGET, *ours.encode(SOURCE)), expected @ ours.embedding.weight.T)


def test_positions_are_the_papers_sinusoids():
    model = small()
    added = model.embed(SOURCE)[0, 3] - 4 * model.embedding.weight[8]
    paper = [wave(3 / 10000 ** (n / 16)) for n in range(0, 16, 2) for wave in (math.sin, math.cos)]
    assert added.tolist() == pytest.approx(paper, abs=1e-5)


@pytest.mark.parametrize("position", range(4))
def test_no_position_sees_a_later_one(position):
    model, changed = small(), TARGET.clone()
    changed[:, position] = 8
    before, after = (model.decode(words, *model.encode(SOURCE)) for words in (TARGET, changed))
    assert torch.equal(before[:, :position], after[:, :position])
    assert (before[:, position:] != after[:, position:]).any(-1).all()


def test_pairs_as_people_save_them(tmp_path):
    path = tmp_path / "a.tsv"
    path.write_bytes("\ufeffa  b\tc\tcredit\r\n\t\r\n\r\nü\td e".encode())
    assert read_pairs(path) == [(["a", "b"], ["c"]), (["ü"], ["d", "e"])]
    path.write_text("a\tb\nc d\n")
    with pytest.raises(ValueError, match="line 2"):
        read_pairs(path)


def test_it_learns_to_spell_numbers_that_it_has_not_seen(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_task(tmp_path / "data" / "pairs")
    main(["train", str(Path(__file__).with_name("transformer_pairs.py")), "--work-dir", "run"])
    main(["test", "run/transformer_pairs.py", "run/epoch_4.pth", "--work-dir", "tested"])
    assert json.loads(next(tmp_path.glob("tested/*/*.json")).read_text())["accuracy"] >= 0.95
    words = "four hundred twelve thousand three hundred fifty six"
    assert translate("run/epoch_4.pth", ["4 1 2 3 5 6"]) == [in_words(412356)] == [words]
