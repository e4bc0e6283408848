_base_ = [
    "../_base_/models/ptv1-cls.py",
    "../_base_/datasets/classification.py",
    "../_base_/schedules/ptv1-sgd-100e.py",
    "../_base_/default_runtime.py",
]

modelnet = dict(
    type="ModelNetDataset", data_root="data/modelnet40/", num_points=1024, use_normals=True
)
train_dataloader = dict(dataset=dict(modelnet, split="train"))
val_dataloader = dict(dataset=dict(modelnet, split="test"))
test_dataloader = val_dataloader
del modelnet

optim_wrapper = dict(optimizer=dict(lr=0.05))
param_scheduler = [dict(type="MultiStepLR", milestones=[120, 160], gamma=0.1)]
train_cfg = dict(max_epochs=200, val_interval=1)
auto_scale_lr = dict(base_batch_size=32)
default_hooks = dict(checkpoint=dict(save_best="accuracy"))
