"""Adapts the OpenMMLab stack, one fault a file. Nothing else in the package patches anything."""

from importlib import import_module

# In this order, because with mmcv-lite the later ones can import mmdet3d only after the first.
for _fault in (
    "mmcv_lite",
    "safe_loading",
    "mmcv_point_ops",
    "absent_classes",
    "array_inputs",
    "class_subsets",
    "config_formatting",
    "h3dnet_inplace",
    "inferencers",
    "random_validation",
    "seg_scene_indices",
    "seg_test_labels",
    "slow_sampling",
    "spawned_workers",
    "unknown_labels",
    "unlabelled_splits",
):
    import_module(f"{__name__}.{_fault}").install()
