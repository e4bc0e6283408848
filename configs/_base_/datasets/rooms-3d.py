# Generated rooms, with six of their classes labelled, and no colour.
_base_ = "./detection.py"

train_pipeline = [
    dict(type="LoadScan", coord_type="DEPTH", load_dim=6, use_dim=3),
    dict(type="LoadAnnotations3D"),
    dict(type="RandomPointSample", num_points=4096),
    dict(
        type="RandomFlip3D",
        sync_2d=False,
        flip_ratio_bev_horizontal=0.5,
        flip_ratio_bev_vertical=0.5,
    ),
    dict(type="Pack3DDetInputs", keys=["points", "gt_bboxes_3d", "gt_labels_3d"]),
]
test_pipeline = [
    dict(type="LoadScan", coord_type="DEPTH", load_dim=6, use_dim=3),
    dict(type="SeededPointSample", num_points=4096),
    dict(type="Pack3DDetInputs", keys=["points"]),
]

rooms = dict(type="GeneratedRoomsDataset", data_root="data/rooms/", num_points=8192)
rooms["metainfo"] = dict(classes=("bed", "table", "sofa", "chair", "cabinet", "bookshelf"))
train_dataloader = dict(
    num_workers=0, dataset=dict(rooms, num_rooms=400, seed=0, pipeline=train_pipeline)
)
val_dataloader = dict(
    num_workers=0, dataset=dict(rooms, num_rooms=50, seed=1, pipeline=test_pipeline)
)
test_dataloader = val_dataloader
del rooms
