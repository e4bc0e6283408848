"""Checks that a stored config names only parts that are safe to build."""

from collections.abc import Iterator
from typing import Any

from mmdet3d.models.layers.pointnet_modules.builder import SA_MODULES
from mmdet3d.registry import MODELS, TASK_UTILS, TRANSFORMS, WEIGHT_INITIALIZERS
from mmengine.registry import Registry

SCOPES = ("mmdet3d", "mmdet", "mmengine")
# Of the stock parts, only these. Others evaluate their arguments, or read and download files.
STOCK = ("mmcv.", "mmdet.", "mmdet3d.", "mmengine.")
HARMLESS = (
    "mmcv.cnn.bricks.",
    "mmcv.ops.",
    "mmdet.models.losses.",
    "mmdet.models.task_modules.assigners.",
    "mmdet3d.datasets.transforms.loading.NormalizePointsColor",
    "mmdet3d.datasets.transforms.transforms_3d.Point",
    "mmdet3d.models.",
    "mmengine.model.weight_init.",
)


def _registered_names() -> set[str]:
    names = set()
    for ours in (MODELS, SA_MODULES, TASK_UTILS, TRANSFORMS, WEIGHT_INITIALIZERS):
        root: Registry = ours.root
        for registry in (root, *root.children.values()):
            for name, part in registry.module_dict.items():
                path = f"{part.__module__}.{name}"
                if not path.startswith(STOCK) or path.startswith(HARMLESS):
                    # A bare name that this registry's scope lacks would be imported as a module.
                    names |= {f"{registry.scope}.{name}", *[name] * (registry in (root, ours))}
    return names


def _settings(value: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, dict):
        yield from value.items()
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _settings(item)


def check_types(*parts: Any) -> None:
    """Registries import and call any dotted name that they lack, such as "os.system"."""
    names = _registered_names()
    for key, value in _settings(parts):
        known = names if key == "type" else SCOPES
        if key in ("type", "_scope_") and not (isinstance(value, str) and value in known):
            raise ValueError(
                f"its config names {value!r}, which is not a registered point-cloud part. If it is "
                "yours, import its module first, or give the config file that does (--config)"
            )
