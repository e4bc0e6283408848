# A longer run, meant for real scans: whole rooms and single views, at any angle, without colour.
_base_ = "./pointdet_rooms-oriented.py"

model = dict(backbone=dict(in_channels=4))

load_pipeline = [
    dict(type="LoadScan", coord_type="DEPTH", load_dim=6, use_dim=3, use_color=False),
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
        rot_range=[-3.1416, 3.1416],
        scale_ratio_range=[0.85, 1.15],
        shift_height=True,
    ),
    dict(type="Pack3DDetInputs", keys=["points", "gt_bboxes_3d", "gt_labels_3d"]),
]
test_pipeline = [
    *load_pipeline,
    dict(type="SeededPointSample", num_points=6144, min_density=100),
    dict(type="Pack3DDetInputs", keys=["points"]),
]
del load_pipeline

rooms = dict(_base_.train_dataloader.dataset, pipeline=train_pipeline)
train_dataloader = dict(
    batch_size=4,
    dataset=dict(
        _delete_=True,
        type="ConcatDataset",
        datasets=[
            dict(rooms, num_rooms=1200),
            dict(rooms, num_rooms=700, seed=3, single_views=True),
        ],
    ),
)
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = val_dataloader
del rooms

train_cfg = dict(max_epochs=13)
