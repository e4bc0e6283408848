"""Translate sentences with a trained checkpoint."""

import argparse
from collections.abc import Sequence

import torch

from pointdet_plugin.checkpoints import read_checkpoint, weights_of
from pointdet_plugin.checkpoints.stored_config import parse_config

from .data import Vocabulary
from .model import Translator


@torch.no_grad()
def translate(checkpoint: str, sentences: Sequence[str]) -> list[str]:
    stored = read_checkpoint(checkpoint)
    settings = parse_config(stored["meta"]["cfg"]).model
    model = Translator(**{key: settings[key] for key in settings if key != "type"}).eval()
    model.load_state_dict(weights_of(stored))
    vocabulary = Vocabulary(stored["meta"]["dataset_meta"]["classes"])
    sources = (vocabulary.encode(sentence.split())[None] for sentence in sentences)
    return [vocabulary.decode(model.translate(source)[0]) for source in sources]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        "python -m projects.transformer.translate", description=__doc__
    )
    parser.add_argument("checkpoint")
    parser.add_argument("sentences", nargs="+")
    print(*translate(**vars(parser.parse_args())), sep="\n")
