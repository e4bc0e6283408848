_base_ = "./detection.py"

load_pipeline = [
    dict(type="LoadScan", coord_type="DEPTH", load_dim=6, use_dim=3),
    dict(type="DropNonFinitePoints"),
]
train_pipeline = [
    *load_pipeline,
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
    *load_pipeline,
    dict(type="SeededPointSample", num_points=20000),
    dict(type="Pack3DDetInputs", keys=["points"]),
]

sunrgbd = dict(type="SUNRGBDDataset", data_root="data/sunrgbd/", modality=dict(use_lidar=True))
train_dataloader = dict(
    dataset=dict(sunrgbd, ann_file="sunrgbd_infos_train.pkl", pipeline=train_pipeline)
)
val_dataloader = dict(
    dataset=dict(sunrgbd, ann_file="sunrgbd_infos_val.pkl", pipeline=test_pipeline)
)
test_dataloader = val_dataloader
del sunrgbd, load_pipeline
