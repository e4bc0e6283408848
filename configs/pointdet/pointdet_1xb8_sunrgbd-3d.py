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
load_pipeline = [
    dict(type="LoadScan", coord_type="DEPTH", load_dim=6, use_dim=6, use_color=True),
    dict(type="DropNonFinitePoints"),
    dict(type="ShiftPointColor", mean=(0.5, 0.5, 0.5)),
    dict(type="AddHeight"),
]
train_pipeline = [
    *load_pipeline,
    dict(type="LoadAnnotations3D"),
    dict(type="RandomFlip3D", sync_2d=False, flip_ratio_bev_horizontal=0.5),
    dict(
        type="GlobalRotScaleTrans",
        rot_range=[-0.523599, 0.523599],
        scale_ratio_range=[0.85, 1.15],
        shift_height=True,
    ),
    dict(type="RandomCuboidCrop", min_points=30000, crop_range=(0.75, 1.0), min_aspect=0.75),
    dict(type="RandomPointSample", num_points=20000),
    dict(type="Pack3DDetInputs", keys=["points", "gt_bboxes_3d", "gt_labels_3d"]),
]
test_pipeline = [
    *load_pipeline,
    dict(type="SeededPointSample", num_points=20000),
    dict(type="Pack3DDetInputs", keys=["points"]),
]
del load_pipeline

train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = val_dataloader

train_cfg = dict(max_epochs=60, val_interval=5)
