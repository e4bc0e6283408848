"""How much of a detector's AP25 is left when its scans are spoiled, under default settings."""

import subprocess
import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from numpy.random import Generator

from pointdet_plugin import Detector
from pointdet_plugin.evaluation import average_precision
from pointdet_plugin.io import Labels, PointCloud, read_points, write_labels
from pointdet_plugin.preparation.custom import create_custom_data
from pointdet_plugin.scans import ModelInput, prepare
from pointdet_plugin.scans.placement import rotation_z

from . import spoils
from .commands import TOOLS
from .spoils import Scene, Spoil
from .timing import median_times, print_header, print_row

ROOMS, SEED = 60, 5
TRAINING_ROOMS, SEEDS = 150, (0, 1)


def _shuffled(scene: Scene, rng: Generator, strength: float) -> Scene:
    """Another sample of the same points, which shows the noise."""
    return scene._replace(points=rng.permutation(scene.points))


# Each spoil, and whether two to four scans are stacked first.
ROWS: dict[str, tuple[Spoil, bool]] = {
    "Clean": (_shuffled, False),
    "Noise under the floor": (spoils.under_floor, False),
    "A glossy floor": (spoils.glossy_floor, False),
    "A landing": (spoils.landing, False),
    "Floaters": (spoils.floaters, False),
    "A view through a window": (spoils.window, False),
    "Rows at 0, 0, 0, georeferenced": (spoils.no_returns, False),
    "Tilt": (spoils.tilt, False),
    "Two to four storeys": (_shuffled, True),
    "All of those": (spoils.untidy, True),
    "Feet": (spoils.feet, False),
    "Inches, cm or mm": (spoils.small_units, False),
    "A scale of 0.15 to 0.4": (spoils.no_scale, False),
    "y up": (spoils.y_up, False),
    "z down": (spoils.z_down, False),
    "All of those, in one unit and one axis": (spoils.misread, True),
    "500 to 1,500 points": (spoils.few_points, False),
}


def _labelled_frames(folders: list[Path]) -> Iterator[Scene]:
    for path in sorted(path for folder in folders for path in folder.glob("*.npz")):
        with np.load(path) as frame:
            if not frame.get("well_fitted", True):
                continue
            points, boxes = frame["points"].astype(float), frame["boxes"].astype(float)
            points = np.pad(points, ((0, 0), (0, 6 - points.shape[1])), constant_values=128)
            lowest = np.percentile(points[:, 2], 1)
            floor = min(lowest, np.median(boxes[:, 2] - boxes[:, 5] / 2))
            yield Scene(points, boxes, frame["names"], floor)


def _groups(scenes: list[Scene], rng: Generator) -> Iterator[list[Scene]]:
    while scenes:
        count = rng.integers(2, 5)
        yield scenes[:count]
        scenes = scenes[count:]


def _scored(detector: Detector, scene: Scene, **options: bool) -> average_precision.Scene:
    found, known = detector(scene.as_saved(), **options), np.isin(scene.names, detector.classes)
    labels = np.array([detector.classes.index(name) for name in scene.names[known]], np.int64)
    boxes = spoils.boxes_back(scene, found.corners)
    parts = boxes, found.scores, found.labels, scene.boxes[known], labels
    return average_precision.Scene(*map(torch.from_numpy, parts))


def _ap25(scenes: list[average_precision.Scene], by_count: bool = False) -> float:
    """The mean over classes. Weighted by their boxes, it is far steadier where some are rare."""
    results = average_precision.evaluate(scenes, [0.25])[0.25]
    counts = torch.cat([scene.true_labels for scene in scenes]).bincount()[list(results)]
    values = [result.average_precision for result in results.values()]
    return float(np.average(values, weights=counts.numpy() if by_count else None))


def run(options: Namespace) -> None:
    """Against the clean scans with no tidying. A refused scan is left out on both sides."""
    if not options.checkpoint:
        print("\nSpoiled scans need a trained model: give --checkpoint.")
        return
    warnings.simplefilter("ignore")
    detector, rng = Detector(options.checkpoint, score_thr=0.05), np.random.default_rng(SEED)
    scenes = list(_labelled_frames(options.frames))
    scenes = scenes or [spoils.generated((SEED, number)) for number in range(ROOMS)]
    scenes = [one._replace(points=rng.permutation(one.points)) for one in scenes * options.repeats]
    plain = {id(one): _scored(detector, one, as_is=True, any_size=True) for one in scenes}
    print_header(f"{len(scenes)} scans", "AP25", "% kept", "% kept, by count", "% refused")
    for title, (spoil, is_stacked) in ROWS.items():
        groups = list(_groups(scenes, rng)) if is_stacked else [[one] for one in scenes]
        results, clean = [], []
        for group in groups:
            scene = spoils.stacked(group, rng) if is_stacked else group[0]
            try:
                results.append(_scored(detector, spoil(scene, rng, rng.random())))
                clean += [plain[id(one)] for one in group]
            except ValueError as error:
                if not any(option in str(error) for option in ("--units", "--up", "--any-size")):
                    raise
        scores = [""] * 3
        if results:
            kept = (_ap25(results, way) / _ap25(clean, way) for way in (False, True))
            scores = [f"{_ap25(results):.3f}", *(f"{100 * share:.0f}" for share in kept)]
        print_row(title, *scores, f"{100 * (1 - len(results) / len(groups)):.1f}")


def _pieces(cloud: PointCloud) -> list:
    return list(prepare(cloud, ModelInput(num_points=6144, square=True)).pieces())


def preparation(options: Namespace) -> None:
    print_header("Preparing 40,000 points", "ms")
    scenes = [spoils.generated((SEED, number), 40_000) for number in range(8)]
    for title in ("Clean", "All of those", "Inches, cm or mm"):
        rng, times = np.random.default_rng(SEED), []
        for scene in scenes:
            cloud = read_points(ROWS[title][0](scene, rng, 0.5).as_saved())
            times.append(median_times({"ours": partial(_pieces, cloud)})["ours"])
        print_row(
            title.replace("All of those", "Tilted, with strays and a landing"), np.median(times)
        )


def _write_labelled(path: Path, scene: Scene) -> None:
    """As a user would label it: in the file's frame, with boxes that lean as the scan does."""
    np.save(path, scene.as_saved())
    boxes = np.column_stack([scene.boxes[:, :3] @ scene.matrix.T + scene.shift, scene.boxes[:, 3:]])
    labels, leaning = Labels(boxes, scene.names.tolist()), scene.matrix @ rotation_z(boxes[:, 6])
    write_labels(path.with_suffix(".json"), path, labels, np.ones(len(boxes)), leaning=leaning)


def training(options: Namespace) -> None:
    """Through `create-data` and `train`, scored on other, clean rooms."""
    print_header(f"Trained on {TRAINING_ROOMS} rooms", *(f"AP25, seed {n}" for n in SEEDS))
    rooms = [spoils.generated((SEED + 1, number)) for number in range(TRAINING_ROOMS)]
    unseen = [spoils.generated((SEED, number)) for number in range(ROOMS)]
    for title in ("Clean", "All of those"):
        (spoil, is_stacked), rng, scores = ROWS[title], np.random.default_rng(SEED), []
        scenes = [spoils.stacked(one, rng) for one in _groups(rooms, rng)] if is_stacked else rooms
        with TemporaryDirectory() as name:
            folder = Path(name)
            for number, scene in enumerate(scenes):
                _write_labelled(folder / f"{number}.npy", spoil(scene, rng, rng.random()))
            create_custom_data(folder, folder / "set", val_share=0, use_predictions=True)
            for seed in SEEDS:
                train = [
                    TOOLS / "train.py",
                    folder / "set/config.py",
                    "--work-dir",
                    folder / f"{seed}",
                ]
                settings = [f"randomness.seed={seed}", "train_cfg.val_interval=99"]
                subprocess.run(
                    [sys.executable, *train, "--cfg-options", *settings],
                    check=True,
                    capture_output=True,
                )
                detector = Detector(folder / f"{seed}/epoch_10.pth", score_thr=0.05)
                scores.append(_ap25([_scored(detector, scene) for scene in unseen]))
        print_row(title.replace("All of those", "Stacked, tilted and with strays"), *scores)
