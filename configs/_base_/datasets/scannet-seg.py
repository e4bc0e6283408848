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
train_pipeline = _base_.train_pipeline
train_pipeline[5].rot_range = [-3.141593, 3.141593]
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
