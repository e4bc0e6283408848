_base_ = "mmdet3d::groupfree3d/groupfree3d_head-L6-O256_4xb8_scannet-seg.py"
custom_imports = dict(imports=["pointdet_plugin"])
runner_type = "mmdet3d.PointRunner"

# GroupFree3DHead wants 1,024 seeds of 288 channels.
model = dict(
    backbone=dict(
        _delete_=True,
        type="PointTransformerV1",
        in_channels=3,
        channels=(64, 128, 256, 512),
        num_blocks=(1, 2, 3, 2),
        num_neighbours=(16, 16, 16, 16),
        num_points=(4096, 1024, 256, 64),
        fp_channels=((256,), (288,)),
    )
)

load = dict(type="LoadScan", coord_type="DEPTH", load_dim=6, use_dim=3)
clean = dict(type="DropNonFinitePoints")
train_pipeline = [load, _base_.train_pipeline[1], clean, *_base_.train_pipeline[2:]]
test_pipeline = [load, clean, *_base_.test_pipeline[1:]]
del load, clean

train_dataloader = dict(dataset=dict(dataset=dict(pipeline=train_pipeline)))
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = val_dataloader
val_evaluator = dict(type="IndoorAPMetric")
test_evaluator = val_evaluator
default_hooks = dict(checkpoint=dict(save_best="mAP_0.25", rule="greater"))
