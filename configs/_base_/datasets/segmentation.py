# Point Transformer's pipelines: training on voxel-sampled crops, testing on whole rooms.
_base_ = "./loaders.py"

load_pipeline = [
    dict(type="LoadScan", coord_type="DEPTH", load_dim=6, use_dim=6, use_color=True),
    dict(type="LoadAnnotations3D", with_bbox_3d=False, with_label_3d=False, with_seg_3d=True),
    dict(type="PointSegClassMapping"),
    dict(type="DropNonFinitePoints"),
    dict(type="NormalizePointsColor", color_mean=None),
]
train_pipeline = [
    *load_pipeline,
    dict(type="GlobalRotScaleTrans", rot_range=[0, 0], scale_ratio_range=[0.9, 1.1]),
    dict(type="RandomVoxelSample", voxel_size=0.04),
    dict(type="RandomBallCrop", max_points=80000),
    dict(type="ChromaticAugment"),
    dict(type="PointShuffle"),
    dict(type="Pack3DDetInputs", keys=["points", "pts_semantic_mask"]),
]
test_pipeline = [*load_pipeline, dict(type="Pack3DDetInputs", keys=["points"])]
del load_pipeline

train_dataloader = dict(batch_size=4)
val_evaluator = dict(type="SegMetric")
test_evaluator = val_evaluator
