# The demo, with rooms at any angle and oriented boxes.
_base_ = "./pointdet_rooms.py"

model = dict(
    bbox_head=dict(
        bbox_coder=dict(oriented=True),
        losses=dict(yaw=dict(type="SetL1Loss", code="yaw", loss_weight=0.1)),
    )
)

train_pipeline = _base_.train_pipeline
train_pipeline[-2].rot_range = [-3.1416, 3.1416]
train_dataloader = dict(dataset=dict(oriented=True, pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(oriented=True))
test_dataloader = val_dataloader
