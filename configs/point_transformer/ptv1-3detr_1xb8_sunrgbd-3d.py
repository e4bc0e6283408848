_base_ = "../3detr/3detr_1xb8_sunrgbd-3d.py"

# The decoder stops at 2,048 points of 256 channels, which is what 3DETR's own encoder gives.
model = dict(
    backbone=dict(
        _delete_=True,
        type="PointTransformerV1",
        in_channels=3,
        channels=(64, 128, 256, 512),
        num_blocks=(1, 2, 3, 2),
        num_neighbours=(16, 16, 16, 16),
        num_points=(8192, 2048, 512, 128),
        fp_channels=((256,), (256,)),
    ),
    bbox_head=dict(num_projection_layers=1),
)
