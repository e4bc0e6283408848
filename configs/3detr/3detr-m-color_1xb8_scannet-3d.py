_base_ = "./3detr-m_1xb8_scannet-3d.py"

model = dict(backbone=dict(in_channels=6))

load_pipeline = [
    dict(type="LoadScan", coord_type="DEPTH", load_dim=6, use_dim=6, use_color=True),
    dict(type="ShiftPointColor", mean=(109.8, 97.2, 83.8), scale=256),
    dict(type="DropNonFinitePoints"),
    dict(type="GlobalAlignment", rotation_axis=2),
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
    dict(type="GlobalRotScaleTrans", rot_range=[-0.087266, 0.087266], scale_ratio_range=[1, 1]),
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
