# A reduced Point Transformer that learns to label generated rooms on a CPU in minutes.
_base_ = [
    "../_base_/models/ptv1-seg.py",
    "../_base_/datasets/segmentation.py",
    "../_base_/schedules/quick.py",
    "../_base_/default_runtime.py",
]

model = dict(
    backbone=dict(
        channels=(16, 32, 64, 128),
        num_blocks=(1, 1, 1, 1),
        num_neighbours=(8, 16, 16, 16),
        strides=(1, 4, 4, 4),
        fp_channels=((64,), (32,), (16,)),
        attention=dict(share=4),
        renorm=True,
    ),
    decode_head=dict(
        channels=16,
        num_classes=8,
        ignore_index=8,
        loss_decode=dict(class_weight=[1] * 6 + [0.25] * 2),  # floor and wall hold most points
    ),
)

rooms = dict(type="GeneratedRoomsSegDataset", data_root="data/rooms/", num_points=4096)
furniture = ("bed", "table", "sofa", "chair", "cabinet", "bookshelf")
rooms.update(metainfo=dict(classes=(*furniture, "floor", "wall")), ignore_index=8)
train_dataloader = dict(
    batch_size=2,
    num_workers=0,
    dataset=dict(rooms, num_rooms=400, seed=0, pipeline=_base_.train_pipeline),
)
val_dataloader = dict(
    num_workers=0, dataset=dict(rooms, num_rooms=50, seed=1, pipeline=_base_.test_pipeline)
)
test_dataloader = val_dataloader
del rooms, furniture

optim_wrapper = dict(optimizer=dict(type="MuonAdamW", lr=0.01))
train_cfg = dict(max_epochs=8)
default_hooks = dict(checkpoint=dict(save_best="miou"))
