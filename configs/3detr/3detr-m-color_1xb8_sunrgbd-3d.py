_base_ = "./3detr-m_1xb8_sunrgbd-3d.py"

model = dict(backbone=dict(in_channels=6))

load = dict(_base_.train_pipeline[0], use_dim=6, use_color=True)
shift = dict(type="ShiftPointColor", mean=(0.5, 0.5, 0.5))
train_pipeline = [load, dict(type="JitterPointColor"), shift, *_base_.train_pipeline[1:]]
test_pipeline = [load, shift, *_base_.test_pipeline[1:]]
del load, shift

train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = val_dataloader
