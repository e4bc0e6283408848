_base_ = "./3detr-m_1xb8_sunrgbd-3d.py"

model = dict(backbone=dict(in_channels=6))

train_pipeline = [
    dict(type="LoadScan", coord_type="DEPTH", load_dim=6, use_dim=6, use_color=True),
    dict(type="JitterPointColor"),
    dict(type="ShiftPointColor", mean=(0.5, 0.5, 0.5)),
    dict(type="DropNonFinitePoints"),
    dict(type="LoadAnnotations3D"),
    dict(type="RandomFlip3D", sync_2d=False, flip_ratio_bev_horizontal=0.5),
    dict(
        type="GlobalRotScaleTrans", rot_range=[-0.523599, 0.523599], scale_ratio_range=[0.85, 1.15]
    ),
    dict(type="RandomCuboidCrop", min_points=30000, crop_range=(0.75, 1.0), min_aspect=0.75),
    dict(type="RandomPointSample", num_points=20000),
    dict(type="Pack3DDetInputs", keys=["points", "gt_bboxes_3d", "gt_labels_3d"]),
]
test_pipeline = [
    dict(type="LoadScan", coord_type="DEPTH", load_dim=6, use_dim=6, use_color=True),
    dict(type="ShiftPointColor", mean=(0.5, 0.5, 0.5)),
    dict(type="DropNonFinitePoints"),
    dict(type="SeededPointSample", num_points=20000),
    dict(type="Pack3DDetInputs", keys=["points"]),
]

train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = val_dataloader
