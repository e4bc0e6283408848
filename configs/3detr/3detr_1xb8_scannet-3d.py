_base_ = [
    "../_base_/models/3detr.py",
    "../_base_/datasets/scannet-3d.py",
    "../_base_/schedules/3detr-1080e.py",
    "../_base_/default_runtime.py",
]
