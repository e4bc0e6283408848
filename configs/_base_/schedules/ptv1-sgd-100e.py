optim_wrapper = dict(
    type="OptimWrapper", optimizer=dict(type="SGD", lr=0.5, momentum=0.9, weight_decay=1e-4)
)
param_scheduler = [dict(type="MultiStepLR", milestones=[60, 80], gamma=0.1)]
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=100, val_interval=10)
val_cfg = dict(type="ValLoop")
test_cfg = dict(type="TestLoop")
auto_scale_lr = dict(enable=False, base_batch_size=16)
