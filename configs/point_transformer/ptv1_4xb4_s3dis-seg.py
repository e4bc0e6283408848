_base_ = [
    "../_base_/models/ptv1-seg.py",
    "../_base_/datasets/s3dis-seg.py",
    "../_base_/schedules/ptv1-sgd-100e.py",
    "../_base_/default_runtime.py",
]

model = dict(decode_head=dict(num_classes=13, ignore_index=13))
default_hooks = dict(checkpoint=dict(save_best="miou"))
