"""The results, as Markdown tables and as a plot."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from .contenders import RATES
from .studies import RACE, Results, Run

KINDS = {"Aligned": False, "Oriented": True}


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def _final(runs: Sequence[Run]) -> str:
    ends = [run["curve"][-1] for run in runs]
    return ", ".join(f"{100 * end['AP25']:.1f} / {100 * end['AP50']:.1f}" for end in ends)


def _scenes(runs: Sequence[Run]) -> str:
    return f"{np.mean([run['curve'][-1]['scenes'] for run in runs]):,.0f}" if runs else ""


def tables(results: Results) -> str:
    race = [
        (
            model,
            *(_final(results.find(study="race", model=model, oriented=o)) for o in KINDS.values()),
            _scenes(results.find(study="race", model=model)),
        )
        for model in RATES
    ]
    rates = [(run["model"], run["rate"], _final([run])) for run in results.find(study="rates")]
    changes = results.find(study="ablation")
    if changes:
        unchanged = results.find(study="rates", model="PointDet", rate=changes[0]["rate"])
        changes = [unchanged[0] | {"change": "None"}, *changes]
    ablation = [(run["change"], _final([run]), _scenes([run])) for run in changes]
    batch = [(run["size"], run["rate"], _final([run])) for run in results.find(study="batch")]
    return "\n\n".join(
        [
            _table(["AP25 / AP50 of each seed", *KINDS, "Scenes seen"], race),
            _table(["Model", "Rate", "AP25 / AP50"], rates),
            _table(["Change", "AP25 / AP50", "Scenes seen"], ablation),
            _table(["Batch size", "Rate", "AP25 / AP50"], batch),
        ]
    )


def plot(results: Results, path: Path) -> None:
    """AP50 against time: the mean of the seeds, and their range."""
    figure = Figure((9, 3.4), layout="constrained")
    for axes, (title, oriented) in zip(
        figure.subplots(1, 2, sharey=True), KINDS.items(), strict=True
    ):
        for number, model in enumerate(RATES):
            if runs := results.find(study="race", model=model, oriented=oriented):
                scores = 100 * np.array(
                    [[0, *(mark["AP50"] for mark in run["curve"])] for run in runs]
                )
                color, seconds = f"C{number}", (0, *RACE)
                axes.plot(seconds, scores.mean(0), ".-", color=color, label=model)
                axes.fill_between(seconds, scores.min(0), scores.max(0), color=color, alpha=0.2)
        axes.set(title=f"{title} boxes, generated rooms", xlabel="Seconds of training")
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("AP50")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center")
    figure.savefig(path, dpi=110)
