# A reduced 3DETR learns the first training frame by heart: a check of the data and the model.
_base_ = "../3detr/3detr_1xb8_sunrgbd-3d.py"

model = dict(
    backbone=dict(
        pre_encoder=dict(num_points=512, radius=0.4, num_neighbours=32, channels=(32, 64, 128)),
        num_layers=1,
        dropout=0.0,
    ),
    bbox_head=dict(
        in_channels=128,
        channels=128,
        num_projection_layers=1,
        decoder=dict(num_layers=2, dropout=0.0),
        branch_dropout=0.0,
    ),
)

train_pipeline = [
    dict(type="LoadScan", coord_type="DEPTH", load_dim=6, use_dim=3),
    dict(type="DropNonFinitePoints"),
    dict(type="SeededPointSample", num_points=20000),
    dict(type="LoadAnnotations3D"),
    dict(type="Pack3DDetInputs", keys=["points", "gt_bboxes_3d", "gt_labels_3d"]),
]
train_dataloader = dict(
    batch_size=1, num_workers=0, dataset=dict(indices=[0] * 100, pipeline=train_pipeline)
)
val_dataloader = dict(
    num_workers=0, dataset=dict(indices=[0], ann_file=_base_.train_dataloader.dataset.ann_file)
)
test_dataloader = val_dataloader

optim_wrapper = dict(optimizer=dict(lr=1e-3))
_base_.param_scheduler[0].end = 1
train_cfg = dict(max_epochs=10, val_interval=5)
