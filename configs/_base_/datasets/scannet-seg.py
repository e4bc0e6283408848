_base_ = "./segmentation.py"

classes = (
    "wall", "floor", "cabinet", "bed", "chair", "sofa", "table", "door", "window", "bookshelf",
    "picture", "counter", "desk", "curtain", "refrigerator", "showercurtrain", "toilet", "sink",
    "bathtub", "otherfurniture",
)  # fmt: skip
scannet = dict(
    type="ScanNetSegDataset",
    data_root="data/scannet/",
    data_prefix=dict(pts="points", pts_semantic_mask="semantic_mask"),
    metainfo=dict(classes=classes),
)
# Unlike S3DIS's rooms, these scans face every way.
train_pipeline = [
    dict(type="LoadScan", coord_type="DEPTH", load_dim=6, use_dim=6, use_color=True),
    dict(type="LoadAnnotations3D", with_bbox_3d=False, with_label_3d=False, with_seg_3d=True),
    dict(type="PointSegClassMapping"),
    dict(type="DropNonFinitePoints"),
    dict(type="NormalizePointsColor", color_mean=None),
    dict(type="GlobalRotScaleTrans", rot_range=[-3.141593, 3.141593], scale_ratio_range=[0.9, 1.1]),
    dict(type="RandomVoxelSample", voxel_size=0.04),
    dict(type="RandomBallCrop", max_points=80000),
    dict(type="ChromaticAugment"),
    dict(type="PointShuffle"),
    dict(type="Pack3DDetInputs", keys=["points", "pts_semantic_mask"]),
]
train_dataloader = dict(
    dataset=dict(
        type="RepeatDataset",
        times=6,
        dataset=dict(scannet, ann_file="scannet_infos_train.pkl", pipeline=train_pipeline),
    )
)
val_dataloader = dict(
    dataset=dict(scannet, ann_file="scannet_infos_val.pkl", pipeline=_base_.test_pipeline)
)
test_dataloader = val_dataloader
del classes, scannet
