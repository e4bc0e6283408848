# The demo, with rooms at any angle and oriented boxes.
_base_ = "./pointdet_rooms.py"

model = dict(
    bbox_head=dict(
        bbox_coder=dict(oriented=True),
        losses=dict(yaw=dict(type="SetL1Loss", code="yaw", loss_weight=0.1)),
    )
)

train_pipeline = [
    dict(type="LoadScan", coord_type="DEPTH", load_dim=6, use_dim=6, use_color=True),
    dict(type="ShiftPointColor", mean=(128, 128, 128), scale=256),
    dict(type="AddHeight"),
    dict(type="LoadAnnotations3D"),
    dict(type="RandomPointSample", num_points=6144),
    dict(
        type="RandomFlip3D",
        sync_2d=False,
        flip_ratio_bev_horizontal=0.5,
        flip_ratio_bev_vertical=0.5,
    ),
    dict(
        type="GlobalRotScaleTrans",
        rot_range=[-3.1416, 3.1416],
        scale_ratio_range=[0.9, 1.1],
        shift_height=True,
    ),
    dict(type="Pack3DDetInputs", keys=["points", "gt_bboxes_3d", "gt_labels_3d"]),
]
train_dataloader = dict(dataset=dict(oriented=True, pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(oriented=True))
test_dataloader = val_dataloader
