# Not yet trained on ScanNet.
_base_ = [
    "../_base_/models/pointdet.py",
    "../_base_/datasets/scannet-3d.py",
    "../_base_/schedules/pointdet-180e.py",
    "../_base_/default_runtime.py",
]

# The height is taken after the non-finite points are dropped and the scan is aligned.
load = dict(_base_.train_pipeline[0], use_dim=6, use_color=True)
features = [dict(type="ShiftPointColor", mean=(128, 128, 128), scale=256), dict(type="AddHeight")]
train_pipeline = [load, *_base_.train_pipeline[1:3], *features, *_base_.train_pipeline[3:]]
train_pipeline[-2].update(scale_ratio_range=[0.9, 1.1], shift_height=True)
test_pipeline = [load, *_base_.test_pipeline[1:3], *features, *_base_.test_pipeline[3:]]
del load, features

train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = val_dataloader
