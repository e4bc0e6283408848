optim_wrapper = dict(
    type="OptimWrapper",
    optimizer=dict(type="AdamW", lr=5e-4, weight_decay=0.1),
    clip_grad=dict(max_norm=0.1),
)
# The cosine has no `end`, so it follows max_epochs.
param_scheduler = [
    dict(type="LinearLR", start_factor=1e-6 / 5e-4, end=9, convert_to_iter_based=True),
    dict(type="CosineAnnealingLR", eta_min=1e-6, convert_to_iter_based=True),
]
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=1080, val_interval=10)
val_cfg = dict(type="ValLoop")
test_cfg = dict(type="TestLoop")
auto_scale_lr = dict(enable=False, base_batch_size=8)
