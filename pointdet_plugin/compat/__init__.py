"""Fixes crashes and wrong results in the OpenMMLab stack, one a file. Nothing else patches it."""

import gc
from functools import partial
from importlib import import_module
from importlib.util import find_spec

from wrapt import register_post_import_hook

NO_MMCV = (
    "pointdet_plugin needs mmcv. Run `pip install mmcv-lite==2.1.0`, which needs no compiler, "
    "or install full mmcv (2.0 or 2.1) for its compiled ops."
)
# By the module whose import they follow.
FIXES = {
    "mmcv": ["mmcv_lite"],
    "mmcv.ops": ["mmcv_point_ops"],
    "mmdet3d": [
        "absent_classes",
        "array_inputs",
        "class_subsets",
        "h3dnet_inplace",
        "inferencers",
        "random_validation",
        "safe_loading",
        "seg_scene_indices",
        "seg_test_labels",
        "spawned_workers",
        "unknown_labels",
        "unlabelled_splits",
    ],
}


def _apply(fixes: list[str], _: object) -> None:
    for fix in fixes:
        import_module(f"{__name__}.{fix}").install()


def install() -> None:
    for module, fixes in FIXES.items():
        register_post_import_hook(partial(_apply, fixes), module)


def import_stack() -> None:
    """Import mmdet3d, and so register every part.

    A package of parts calls this before its own imports. Registration then imports the other
    packages, which may use its modules, but not yet the names in its `__init__`.
    """
    if find_spec("mmcv") is None:
        raise ModuleNotFoundError(NO_MMCV, name="mmcv")
    was_collecting = gc.isenabled()
    gc.disable()  # it would search the growing heap of 5,000 modules again and again
    try:
        import_module("mmdet3d")
    finally:
        if was_collecting:
            gc.enable()
