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
# For MMDetection3D's test.py --tta: the mean over the four mirror images.
flips = [
    dict(type="RandomFlip3D", sync_2d=False, flip_ratio_bev_horizontal=x, flip_ratio_bev_vertical=y)
    for x in (0.0, 1.0)
    for y in (0.0, 1.0)
]
tta_pipeline = [
    *load_pipeline,
    dict(type="TestTimeAug", transforms=[flips, [dict(type="Pack3DDetInputs", keys=["points"])]]),
]
tta_model = dict(type="Seg3DTTAModel")
del load_pipeline, flips

train_dataloader = dict(batch_size=4)
val_evaluator = dict(type="SegMetric")
test_evaluator = val_evaluator
