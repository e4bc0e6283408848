_base_ = "../../../configs/_base_/models/3detr.py"

model = dict(
    backbone=dict(
        in_channels=7,
        pre_encoder=dict(num_points=512, radius=0.35, num_neighbours=24, channels=(32, 64)),
        num_layers=2,
        dropout=0.0,
        mask_radii=(0.64, 1.44),
        downsample=dict(num_points=256, radius=0.6, num_neighbours=12, channels=(64,)),
    ),
    bbox_head=dict(
        num_classes=15,
        in_channels=64,
        channels=64,
        num_projection_layers=1,
        queries=dict(num_queries=128),
        decoder=dict(num_layers=2, ffn_channels=128, dropout=0.0),
        branch_dropout=0.0,
    ),
)
