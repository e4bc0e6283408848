# A reduced Point Transformer that learns to name generated furniture on a CPU in a minute.
_base_ = [
    "../_base_/models/ptv1-cls.py",
    "../_base_/datasets/classification.py",
    "../_base_/schedules/quick.py",
    "../_base_/default_runtime.py",
]

model = dict(
    backbone=dict(
        in_channels=3,
        channels=(16, 32, 64),
        num_blocks=(1, 1, 1),
        num_neighbours=(8, 16, 16),
        strides=(1, 4, 4),
        attention=dict(share=4),
    ),
    cls_head=dict(num_classes=6, in_channels=64, hidden_channels=(64,), dropout=0.1),
)

objects = dict(type="GeneratedObjectsDataset", num_points=256)
objects["metainfo"] = dict(classes=("bed", "table", "sofa", "chair", "cabinet", "bookshelf"))
train_dataloader = dict(
    batch_size=16, num_workers=0, dataset=dict(objects, num_objects=1200, seed=0)
)
val_dataloader = dict(num_workers=0, dataset=dict(objects, num_objects=600, seed=1))
test_dataloader = val_dataloader
del objects

train_cfg = dict(max_epochs=4)
default_hooks = dict(checkpoint=dict(save_best="accuracy"))
