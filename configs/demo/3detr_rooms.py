# A reduced 3DETR that trains on a CPU in minutes, on rooms that it generates.
_base_ = [
    "../_base_/models/3detr.py",
    "../_base_/datasets/rooms-3d.py",
    "../_base_/schedules/3detr-1080e.py",
    "../_base_/default_runtime.py",
]

model = dict(
    backbone=dict(
        pre_encoder=dict(num_points=256, radius=0.5, num_neighbours=24, channels=(32, 64)),
        num_layers=2,
        dropout=0.0,
        mask_radii=(0.8, 1.2),
    ),
    bbox_head=dict(
        num_classes=6,
        in_channels=64,
        channels=64,
        num_projection_layers=1,
        queries=dict(num_queries=96),
        decoder=dict(num_layers=2, ffn_channels=128, dropout=0.0),
        branch_dropout=0.0,
    ),
)

train_dataloader = dict(batch_size=4)
optim_wrapper = dict(optimizer=dict(lr=3e-3, weight_decay=0.01))
_base_.param_scheduler[0].end = 1
train_cfg = dict(max_epochs=25, val_interval=25)
default_hooks = dict(logger=dict(interval=100))
