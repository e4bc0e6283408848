"""The description of a model's input: stored in its checkpoint, or else derived from its config."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mmengine.config import Config

from ..scans import ModelInput
from .stored_config import parse_config, portable_config_text

KEY = "model_input"  # in a checkpoint's meta
LOADERS = ("LoadScan", "LoadPointsFromFile")
SAMPLERS = ("SeededPointSample", "RandomPointSample", "PointSample", "IndoorPointSample")
# These need labels or a data set's matrices, or stand for test-time augmentation.
LEFT_OUT = (
    "LoadAnnotations3D",
    "PointSegClassMapping",
    "GlobalAlignment",
    "GlobalRotScaleTrans",
    "PointShuffle",
    "RandomFlip3D",
    "Pack3DDetInputs",
)


def innermost(dataset: Any) -> Any:
    """The config of the data set inside any wrappers."""
    while "pipeline" not in dataset and ("dataset" in dataset or "datasets" in dataset):
        dataset = dataset["dataset"] if "dataset" in dataset else dataset["datasets"][0]
    return dataset


def tested_dataset(config: Any) -> Any:
    loader = config.get("test_dataloader") or config.get("val_dataloader")
    if not loader or "model" not in config:
        raise ValueError("its config has no model, or no test_dataloader")
    return innermost(loader["dataset"])


def _flattened(steps: Sequence[Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for step in steps:
        kind = str(step["type"]).removeprefix("mmdet3d.")
        if kind == "MultiScaleFlipAug3D":
            yield from _flattened(step["transforms"])
        else:
            yield kind, Config(dict(step)).to_dict()


def feature_steps(dataset: Any) -> tuple[dict[str, Any], ...]:
    steps = _flattened(dataset.get("pipeline", ()))
    return tuple(step for kind, step in steps if kind not in (*LOADERS, *SAMPLERS, *LEFT_OUT))


def _scenes_of(dataset: Any) -> ModelInput:
    kind = str(dataset.get("type"))
    if kind.endswith("SUNRGBDDataset"):  # single views from a camera at the origin
        return ModelInput(tile_size=8, area=20, max_color=1, anchor=(0, 3, -1.2))
    is_generated = kind == "GeneratedRoomsDataset" and not dataset.get("oriented")
    return ModelInput(square=is_generated or kind.endswith("ScanNetDataset"))


def derive_model_input(config: Any) -> ModelInput:
    """From the test data set's kind and pipeline, and then from the config's `training_scenes`."""
    dataset = tested_dataset(config)
    steps = list(_flattened(dataset.get("pipeline", ())))
    loader = next((step for kind, step in steps if kind in LOADERS), {})
    if loader.get("coord_type") != "DEPTH":
        raise ValueError("its model is not for indoor point clouds")
    used = loader.get("use_dim", 3)
    columns = tuple(range(used) if isinstance(used, int) else used)
    if max(columns) >= 6:
        raise ValueError("its model takes more than xyz and colour")
    counts = [step["num_points"] for kind, step in steps if kind in SAMPLERS]
    count = counts[-1] if counts else dataset.get("num_points")
    evens_density = (config["model"].get("backbone") or {}).get("input_voxel_size")
    derived = _scenes_of(dataset)._replace(
        num_points=None if evens_density else count,
        columns=columns,
        shift_height=loader.get("shift_height", False),
        use_color=loader.get("use_color", False),
        steps=feature_steps(dataset),
    )
    return derived._replace(**config.get("training_scenes", {}))


def stored_model_input(meta: Mapping[str, Any]) -> ModelInput | None:
    return ModelInput()._replace(**meta[KEY]) if KEY in meta else None


def model_input_meta(config: Any) -> dict[str, Any]:
    """For a checkpoint's meta. It is empty for a model that takes no scans, such as a classifier.

    It goes by the stored form of the config, which holds only plain values and no folders.
    """
    try:
        return {KEY: derive_model_input(parse_config(portable_config_text(config)))._asdict()}
    except (ValueError, KeyError, TypeError):
        return {}
