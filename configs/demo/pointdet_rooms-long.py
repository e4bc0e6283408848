# A longer run, meant for real scans: whole rooms and single views, at any angle, without colour.
_base_ = "./pointdet_rooms-oriented.py"

model = dict(backbone=dict(in_channels=4))

load = dict(_base_.train_pipeline[0], use_dim=3, use_color=False)
train_pipeline = [load, *_base_.train_pipeline[2:]]
train_pipeline[-2].scale_ratio_range = [0.85, 1.15]
test_pipeline = [load, *_base_.test_pipeline[2:]]
test_pipeline[-2].min_density = 100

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
del load, rooms

train_cfg = dict(max_epochs=13)
