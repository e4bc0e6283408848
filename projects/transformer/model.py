"""The Transformer (Vaswani et al., 2017), on the layers of our 3DETR."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from mmdet3d.registry import MODELS
from mmengine.model import BaseModel
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from pointdet_plugin.layers import Decoder, EncoderLayer, SineEncoding, causal_mask, padding_mask

from .data import END, PAD, START


@MODELS.register_module()
class Translator(BaseModel):
    """One embedding serves the source, the target and the output.

    Args:
        layer: Arguments of every encoder and decoder layer.
    """

    def __init__(
        self,
        vocabulary_size: int,
        layer: dict[str, Any],
        num_layers: int,
        label_smoothing: float = 0.1,
    ) -> None:
        super().__init__()
        channels = layer["channels"]
        self.label_smoothing = label_smoothing
        self.embedding = nn.Embedding(vocabulary_size, channels)
        nn.init.normal_(self.embedding.weight, std=channels**-0.5)
        self.position_encoding = SineEncoding(channels, num_axes=1)
        self.dropout = nn.Dropout(layer["dropout"])
        self.encoder = nn.ModuleList(EncoderLayer(**layer) for _ in range(num_layers))
        self.encoder_norm = nn.LayerNorm(channels)
        self.decoder = Decoder(num_layers=num_layers, **layer)

    def embed(self, words: Tensor) -> Tensor:
        turns = torch.arange(words.shape[1], device=words.device)[:, None] / math.tau
        scaled = self.embedding(words) * math.sqrt(self.embedding.embedding_dim)
        return self.dropout(scaled + self.position_encoding(turns))

    def encode(self, sources: Tensor) -> tuple[Tensor, Tensor]:
        """The (B, S, C) memory of (B, S) words, and its mask."""
        memory, mask = self.embed(sources), padding_mask(sources != PAD)
        for layer in self.encoder:
            memory = layer(memory, mask)
        return self.encoder_norm(memory), mask

    def decode(self, so_far: Tensor, memory: Tensor, memory_mask: Tensor) -> Tensor:
        """(B, T, vocabulary) logits for the word after each of (B, T). Padding comes last."""
        mask = causal_mask(so_far.shape[1], so_far.device)
        decoded = self.decoder(None, memory, None, self.embed(so_far), mask, memory_mask)
        return functional.linear(decoded[-1], self.embedding.weight)

    def translate(self, sources: Tensor) -> list[list[int]]:
        """Greedily: always the likeliest next word."""
        encoded, words = self.encode(sources), sources.new_full((len(sources), 1), START)
        limits = 2 * (sources != PAD).sum(1) + 10
        while not (ended := (words == END).any(1) | (words.shape[1] > limits)).all():
            logits = self.decode(words, *encoded)[:, -1]
            logits[:, [PAD, START]] = -torch.inf
            words = torch.cat([words, logits.argmax(-1).masked_fill(ended, PAD)[:, None]], dim=1)
        return [row[row != PAD].tolist() for row in words[:, 1:]]

    def forward(
        self, sources: Sequence[Tensor], targets: Sequence[Tensor], mode: str = "predict"
    ) -> Any:
        source, target = (pad_sequence(list(part), True, PAD) for part in (sources, targets))
        if mode == "predict":
            pairs = zip(self.translate(source), targets, strict=True)
            return [{"found": found, "true": true.tolist()} for found, true in pairs]
        logits = self.decode(
            functional.pad(target[:, :-1], (1, 0), value=START), *self.encode(source)
        )
        if mode == "tensor":
            return logits
        smoothing: dict[str, Any] = {"ignore_index": PAD, "label_smoothing": self.label_smoothing}
        return {
            "loss": functional.cross_entropy(logits.flatten(0, 1), target.flatten(), **smoothing)
        }
