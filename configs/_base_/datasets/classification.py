_base_ = "./loaders.py"

test_pipeline = [
    dict(type="Pack3DDetInputs", keys=["points"], meta_keys=["gt_label", "sample_idx"])
]
train_pipeline = [
    dict(
        type="GlobalRotScaleTrans",
        rot_range=[0, 0],
        scale_ratio_range=[0.8, 1.2],
        translation_std=0.05,
    ),
    dict(type="PointShuffle"),
    *test_pipeline,
]

# The head's BatchNorm cannot train on a last batch of one.
train_dataloader = dict(batch_size=32, drop_last=True, dataset=dict(pipeline=train_pipeline))
val_dataloader = dict(batch_size=32, dataset=dict(pipeline=test_pipeline))
test_dataloader = val_dataloader
val_evaluator = dict(type="PointClsMetric")
test_evaluator = val_evaluator
