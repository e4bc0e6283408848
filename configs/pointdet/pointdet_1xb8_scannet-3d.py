# Not yet trained on ScanNet.
_base_ = [
    "../_base_/models/pointdet.py",
    "../_base_/datasets/scannet-3d.py",
    "../_base_/schedules/pointdet-180e.py",
    "../_base_/default_runtime.py",
]

# The height is taken after the non-finite points are dropped and the scan is aligned.
load_pipeline = [
    dict(type="LoadScan", coord_type="DEPTH", load_dim=6, use_dim=6, use_color=True),
    dict(type="DropNonFinitePoints"),
    dict(type="GlobalAlignment", rotation_axis=2),
    dict(type="ShiftPointColor", mean=(128, 128, 128), scale=256),
    dict(type="AddHeight"),
]
train_pipeline = [
    *load_pipeline,
    dict(type="LoadAnnotations3D"),
    dict(type="RandomCuboidCrop", min_points=30000),
    dict(type="RandomPointSample", num_points=40000),
    dict(
        type="RandomFlip3D",
        sync_2d=False,
        flip_ratio_bev_horizontal=0.5,
        flip_ratio_bev_vertical=0.5,
    ),
    dict(
        type="GlobalRotScaleTrans",
        rot_range=[-0.087266, 0.087266],
        scale_ratio_range=[0.9, 1.1],
        shift_height=True,
    ),
    dict(type="Pack3DDetInputs", keys=["points", "gt_bboxes_3d", "gt_labels_3d"]),
]
test_pipeline = [
    *load_pipeline,
    dict(type="SeededPointSample", num_points=40000),
    dict(type="Pack3DDetInputs", keys=["points"]),
]
del load_pipeline

train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = val_dataloader
