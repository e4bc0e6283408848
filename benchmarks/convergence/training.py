"""One training run, on a budget of seconds or of scenes, scored along the way."""

import copy
import time
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import torch
from mmdet3d.registry import MODELS
from mmengine.config import Config
from mmengine.evaluator import Evaluator
from mmengine.optim import build_optim_wrapper
from mmengine.runner import Runner, set_random_seed

WARM_UP, DECAY = 0.05, 0.6  # shares of the budget over which the rate rises, and falls to 0
AVERAGED = 0.1  # the share of the steps so far that the averaged weights remember


def _endless(loader: Any) -> Iterator[Any]:
    for epoch in count():
        loader.sampler.set_epoch(epoch)
        yield from loader


def _follow(average: Any, model: Any, share: float) -> None:
    for old, new in zip(average.state_dict().values(), model.state_dict().values(), strict=True):
        if old.is_floating_point():
            old.lerp_(new, share)


@torch.no_grad()
def _score(model: Any, loader: Any) -> dict[str, float]:
    evaluator = Evaluator({"type": "IndoorAPMetric"})
    evaluator.dataset_meta = loader.dataset.metainfo
    model.eval()
    for batch in loader:
        evaluator.process(model.val_step(batch), batch)
    model.train()
    metrics = evaluator.evaluate(len(loader.dataset))
    return {"AP25": round(metrics["mAP_0.25"], 4), "AP50": round(metrics["mAP_0.50"], 4)}


def train(config: Config, seed: int, marks: Sequence[int], unit: str) -> list[dict[str, float]]:
    """Score the model at each mark, in "seconds" or "scenes". The last mark is the budget.

    Earlier marks score a moving average of the weights, because the rate has yet to fall.
    The clock counts loading and training. It stops for scoring, and for compiling kernels.
    """
    set_random_seed(seed)
    model = MODELS.build(config.model)
    model.init_weights()
    batches = _endless(Runner.build_dataloader(config.train_dataloader, seed))
    val_loader = Runner.build_dataloader(config.val_dataloader)
    optimiser = build_optim_wrapper(model, config.optim_wrapper)
    rates = [group["lr"] for group in optimiser.param_groups]

    def step(share_of_rate: float) -> None:
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * share_of_rate
        model.train_step(next(batches), optimiser)

    step(0)
    spent, curve = {"seconds": 0.0, "scenes": 0}, []
    average, batch_size = copy.deepcopy(model), config.train_dataloader.batch_size
    for mark in marks:
        while spent[unit] < mark:
            start, progress = time.perf_counter(), spent[unit] / marks[-1]
            step(min(progress / WARM_UP, 1, (1 - progress) / DECAY))
            spent["seconds"] += time.perf_counter() - start
            spent["scenes"] += batch_size
            if mark != marks[-1]:
                _follow(average, model, min(1, batch_size / spent["scenes"] / AVERAGED))
        scores = _score(model if mark == marks[-1] else average, val_loader)
        curve.append({"scenes": spent["scenes"], unit: mark, **scores})
    return curve
