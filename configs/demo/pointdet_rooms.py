# A reduced PointDet that trains on a CPU in minutes, on rooms that it generates.
_base_ = [
    "../_base_/models/pointdet.py",
    "../_base_/datasets/detection.py",
    "../_base_/schedules/quick.py",
    "../_base_/default_runtime.py",
]

model = dict(
    backbone=dict(
        unit=0.08,
        channels=(64, 96, 128),
        num_blocks=(1, 2, 1),
        num_neighbours=(16, 16, 16),
        strides=(6, 4, 4),
        fp_channels=((96,), (64,)),
        fp_blocks=0,
    ),
    bbox_head=dict(
        num_classes=15,
        in_channels=64,
        channels=64,
        queries=dict(num_queries=80),
        num_layers=1,
        layer=dict(ffn_channels=128, num_neighbours=2),
    ),
)

load_pipeline = [
    dict(type="LoadScan", coord_type="DEPTH", load_dim=6, use_dim=6, use_color=True),
    dict(type="ShiftPointColor", mean=(128, 128, 128), scale=256),
    dict(type="AddHeight"),
]
train_pipeline = [
    *load_pipeline,
    dict(type="LoadAnnotations3D"),
    dict(type="RandomPointSample", num_points=6144),
    dict(
        type="RandomFlip3D",
        sync_2d=False,
        flip_ratio_bev_horizontal=0.5,
        flip_ratio_bev_vertical=0.5,
    ),
    dict(
        type="GlobalRotScaleTrans",
        rot_range=[0, 0],
        scale_ratio_range=[0.9, 1.1],
        shift_height=True,
    ),
    dict(type="Pack3DDetInputs", keys=["points", "gt_bboxes_3d", "gt_labels_3d"]),
]
test_pipeline = [
    *load_pipeline,
    dict(type="SeededPointSample", num_points=6144),
    dict(type="Pack3DDetInputs", keys=["points"]),
]

rooms = dict(type="GeneratedRoomsDataset", data_root="data/rooms/", num_points=6144)
train_dataloader = dict(
    batch_size=3, num_workers=0, dataset=dict(rooms, num_rooms=600, seed=0, pipeline=train_pipeline)
)
val_dataloader = dict(
    num_workers=0, dataset=dict(rooms, num_rooms=100, seed=1, pipeline=test_pipeline)
)
test_dataloader = val_dataloader
del rooms, load_pipeline

optim_wrapper = dict(
    optimizer=dict(type="MuonAdamW", lr=0.01, betas=(0.9, 0.98), foreach=True),
    clip_grad=dict(max_norm=5),
)
train_cfg = dict(max_epochs=7)
default_hooks = dict(logger=dict(interval=100), pictures=dict(type="PictureHook", count=3))
