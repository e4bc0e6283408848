"""Sentence pairs from a tab-separated file, as numbered words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import torch
from mmdet3d.registry import DATASETS
from torch import Tensor
from torch.utils.data import Dataset

SPECIAL = ("<pad>", "<start>", "<end>", "<unknown>")
PAD, START, END, UNKNOWN = range(len(SPECIAL))
MAX_WORDS = 1000  # in a sentence


def read_pairs(path: str) -> list[tuple[list[str], list[str]]]:
    """Columns after the second, such as a credit, are ignored."""
    pairs = []
    for number, line in enumerate(Path(path).read_text("utf-8-sig").split("\n"), start=1):
        source, target, *_ = (sentence.split() for sentence in f"{line}\t".split("\t"))
        if line.strip() and not (source and target):
            raise ValueError(f"line {number} of {path} is not two sentences with a tab between")
        if max(len(source), len(target)) > MAX_WORDS:
            raise ValueError(f"line {number} of {path} has a sentence of over {MAX_WORDS} words")
        pairs += [(source, target)] if source else []
    if not pairs:
        raise ValueError(f"{path} holds no sentence pairs")
    return pairs


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = [*SPECIAL, *words]
        self.numbers = {word: number for number, word in enumerate(words, start=len(SPECIAL))}

    def encode(self, words: Iterable[str]) -> Tensor:
        return torch.tensor([*(self.numbers.get(word, UNKNOWN) for word in words), END])

    def decode(self, numbers: Iterable[int]) -> str:
        known = (number if number < len(self.words) else UNKNOWN for number in numbers)
        return " ".join(self.words[number] for number in known if number not in (PAD, END))


@DATASETS.register_module()
class SentencePairs(Dataset):
    """Both languages share the commonest words of `vocabulary_file`, which is the training file."""

    def __init__(self, file: str, vocabulary_file: str, vocabulary_size: int) -> None:
        counts = Counter(word for a, b in read_pairs(vocabulary_file) for word in a + b)
        words = [word for word, _ in counts.most_common(vocabulary_size - len(SPECIAL))]
        self.metainfo = {"classes": words}  # saved in checkpoints, and compared when one is tested
        self.vocabulary = Vocabulary(words)
        self.pairs = read_pairs(file)

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, index: int) -> dict[str, Tensor]:
        source, target = map(self.vocabulary.encode, self.pairs[index])
        return {"sources": source, "targets": target}
