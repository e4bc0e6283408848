_base_ = "./3detr_1xb8_sunrgbd-3d.py"

model = dict(
    backbone=dict(
        mask_radii=(0.16, 0.64, 1.44),  # as released: the squares of the paper's radii
        downsample=dict(num_points=1024, radius=0.4, num_neighbours=32, channels=(256, 256, 256)),
    ),
    bbox_head=dict(num_projection_layers=2, losses=dict(cls=dict(loss_weight=0.8))),
)
