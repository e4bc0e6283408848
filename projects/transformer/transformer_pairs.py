# A small Transformer. The paper's has 6 layers of 512 channels, 8 heads and a dropout of 0.1.
_base_ = ["../../configs/_base_/schedules/quick.py", "../../configs/_base_/default_runtime.py"]
custom_imports = dict(imports=["projects.transformer"])

train_file, val_file = "data/pairs/train.tsv", "data/pairs/val.tsv"
vocabulary_size = 64  # rarer words become <unknown>; a real language needs thousands

model = dict(
    type="Translator",
    vocabulary_size=vocabulary_size,
    layer=dict(channels=64, num_heads=4, ffn_channels=128, dropout=0.0, post_norm=True),
    num_layers=2,
)

pairs = dict(type="SentencePairs", vocabulary_file=train_file, vocabulary_size=vocabulary_size)
train_dataloader = dict(
    batch_size=64,
    sampler=dict(type="DefaultSampler", shuffle=True),
    dataset=dict(pairs, file=train_file),
)
val_dataloader = dict(
    batch_size=250,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(pairs, file=val_file),
)
test_dataloader = val_dataloader
val_evaluator = test_evaluator = dict(type="SentenceAccuracy")
del train_file, val_file, vocabulary_size, pairs

optim_wrapper = dict(optimizer=dict(lr=4e-3, betas=(0.9, 0.98)), clip_grad=dict(max_norm=1))
train_cfg = dict(max_epochs=4)
default_hooks = dict(checkpoint=dict(save_best="accuracy"))
