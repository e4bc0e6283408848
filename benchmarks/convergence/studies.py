"""Which runs each study makes. A run that the results already hold is not made again."""

import json
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

from pointdet_plugin.io.files import atomic_write

from .ablations import ABLATIONS
from .contenders import RATES, contender
from .training import train

SHORT = (45,)  # seconds
RACE = (30, 60, 120, 200, 300)
SCENES = (2400,)
BATCH_RATE = 0.01  # for a batch of 8; it falls with the square root of the batch size
TUNING_ROOMS = {"val_dataloader.dataset.seed": 2}  # no choice is made on the race's rooms

Run = dict[str, Any]


class Results:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.runs: list[Run] = []
        if path.exists():
            self.runs = [json.loads(line) for line in path.read_text().splitlines()]

    def find(self, **settings: Any) -> list[Run]:
        return [run for run in self.runs if settings.items() <= run.items()]

    def best_rate(self, model: str) -> float:
        tried = self.find(study="rates", model=model)
        if len(tried) < len(RATES[model]):
            raise SystemExit(f"run the rates study for {model} first")
        return max(tried, key=lambda run: run["curve"][-1]["AP25"] + run["curve"][-1]["AP50"])[
            "rate"
        ]

    def ensure(self, marks: Sequence[int], unit: str, options: dict, **run: Any) -> None:
        run = {"oriented": False, "seed": 0} | run
        if self.find(**run):
            return
        config = contender(run["model"], run["oriented"], run["rate"])
        config.merge_from_dict(options)
        self.runs.append(run | {"curve": train(config, run["seed"], marks, unit)})
        print(json.dumps(self.runs[-1]), flush=True)
        with atomic_write(self.path) as path:
            path.write_text("".join(f"{json.dumps(run)}\n" for run in self.runs))


def rates(results: Results, models: Sequence[str], seeds: Sequence[int]) -> None:
    for model in models:
        for rate in RATES[model]:
            results.ensure(SHORT, "seconds", TUNING_ROOMS, study="rates", model=model, rate=rate)


def race(results: Results, models: Sequence[str], seeds: Sequence[int]) -> None:
    for seed, model, oriented in product(seeds, models, (False, True)):
        run = {"model": model, "rate": results.best_rate(model), "oriented": oriented, "seed": seed}
        results.ensure(RACE, "seconds", {}, study="race", **run)


def ablation(results: Results, models: Sequence[str], seeds: Sequence[int]) -> None:
    run = {"study": "ablation", "model": "PointDet", "rate": results.best_rate("PointDet")}
    results.ensure(SHORT, "seconds", TUNING_ROOMS, change="Another seed", seed=1, **run)
    for change, options in ABLATIONS.items():
        results.ensure(SHORT, "seconds", TUNING_ROOMS | options, change=change, **run)


def batch(results: Results, models: Sequence[str], seeds: Sequence[int]) -> None:
    for size in (1, 8):
        run = {"model": "PointDet", "size": size, "rate": round(BATCH_RATE * (size / 8) ** 0.5, 4)}
        results.ensure(
            SCENES, "scenes", {"train_dataloader.batch_size": size}, study="batch", **run
        )


STUDIES = {study.__name__: study for study in (rates, race, ablation, batch)}
