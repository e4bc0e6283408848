"""Adapts the OpenMMLab stack, one fault a file. Nothing else in the package patches anything."""

from . import mmcv_lite, safe_loading

mmcv_lite.install()
safe_loading.install()

from . import class_subsets  # noqa: E402  (it imports mmdet3d, which needs mmcv's ops)

class_subsets.install()
