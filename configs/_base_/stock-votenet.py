# MMDetection3D's VoteNet for ScanNet, with our loading, metric and runner.
_base_ = "mmdet3d::votenet/votenet_8xb8_scannet-3d.py"
custom_imports = dict(imports=["pointdet_plugin"])
runner_type = "mmdet3d.PointRunner"

load = dict(type="LoadScan", coord_type="DEPTH", load_dim=6, use_dim=3)
clean = [dict(type="DropNonFinitePoints"), dict(type="AddHeight")]
train_pipeline = [load, _base_.train_pipeline[1], *clean, *_base_.train_pipeline[2:]]
test_pipeline = [load, *clean, *_base_.test_pipeline[1:]]
del load, clean

train_dataloader = dict(dataset=dict(dataset=dict(pipeline=train_pipeline)))
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = val_dataloader
val_evaluator = dict(type="IndoorAPMetric")
test_evaluator = val_evaluator
default_hooks = dict(
    checkpoint=dict(interval=1, max_keep_ckpts=2, save_best="mAP_0.25", rule="greater")
)
