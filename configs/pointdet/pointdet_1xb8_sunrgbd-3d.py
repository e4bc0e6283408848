# Not yet trained on SUN RGB-D.
_base_ = [
    "../_base_/models/pointdet.py",
    "../_base_/datasets/sunrgbd-3d.py",
    "../_base_/schedules/pointdet-180e.py",
    "../_base_/default_runtime.py",
]

model = dict(
    bbox_head=dict(
        num_classes=10,
        queries=dict(num_queries=128),
        bbox_coder=dict(oriented=True),
        losses=dict(yaw=dict(type="SetL1Loss", code="yaw", loss_weight=0.1)),
    )
)

# The height is taken after the non-finite points are dropped.
load = dict(_base_.train_pipeline[0], use_dim=6, use_color=True)
features = [dict(type="ShiftPointColor", mean=(0.5, 0.5, 0.5)), dict(type="AddHeight")]
train_pipeline = [load, _base_.train_pipeline[1], *features, *_base_.train_pipeline[2:]]
train_pipeline[-4].shift_height = True
test_pipeline = [load, _base_.test_pipeline[1], *features, *_base_.test_pipeline[2:]]
del load, features

train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = val_dataloader

train_cfg = dict(max_epochs=60, val_interval=5)
