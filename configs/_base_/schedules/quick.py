# For the demos: one epoch of warm-up, then a cosine that follows max_epochs.
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="AdamW", lr=5e-3, weight_decay=0.01))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.01, end=1, convert_to_iter_based=True),
    dict(type="CosineAnnealingLR", convert_to_iter_based=True),
]
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=10, val_interval=1000)  # and at the end
val_cfg = dict(type="ValLoop")
test_cfg = dict(type="TestLoop")
