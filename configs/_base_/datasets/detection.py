_base_ = "./loaders.py"

train_dataloader = dict(dataset=dict(filter_empty_gt=False))  # scenes with no boxes teach too
val_evaluator = dict(type="IndoorAPMetric")
test_evaluator = val_evaluator
