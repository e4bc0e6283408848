_base_ = "./detection.py"

load_pipeline = [
    dict(type="LoadScan", coord_type="DEPTH", load_dim=6, use_dim=3),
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

scannet = dict(type="ScanNetDataset", data_root="data/scannet/")
train_dataloader = dict(
    dataset=dict(scannet, ann_file="scannet_infos_train.pkl", pipeline=train_pipeline)
)
val_dataloader = dict(
    dataset=dict(scannet, ann_file="scannet_infos_val.pkl", pipeline=test_pipeline)
)
test_dataloader = val_dataloader
del scannet, load_pipeline
