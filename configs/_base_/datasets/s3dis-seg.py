_base_ = "./segmentation.py"

classes = (
    "ceiling", "floor", "wall", "beam", "column", "window", "door", "table", "chair", "sofa",
    "bookcase", "board", "clutter",
)  # fmt: skip
s3dis = dict(
    type="S3DISSegDataset",
    data_root="data/s3dis/",
    data_prefix=dict(pts="points", pts_semantic_mask="semantic_mask"),
    metainfo=dict(classes=classes),
)
training_areas = [f"s3dis_infos_Area_{area}.pkl" for area in (1, 2, 3, 4, 6)]
train_dataloader = dict(
    dataset=dict(
        type="RepeatDataset",
        times=30,
        dataset=dict(s3dis, ann_files=training_areas, pipeline=_base_.train_pipeline),
    )
)
val_dataloader = dict(
    dataset=dict(s3dis, ann_files="s3dis_infos_Area_5.pkl", pipeline=_base_.test_pipeline)
)
test_dataloader = val_dataloader
del classes, s3dis, training_areas
