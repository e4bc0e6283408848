_base_ = "./loaders.py"

train_dataloader = dict(dataset=dict(filter_empty_gt=False))  # scenes with no boxes teach too
val_dataloader = dict(dataset=dict(box_type_3d="Depth"))  # for mmdet3d's inference_detector
test_dataloader = val_dataloader
val_evaluator = dict(type="IndoorAPMetric")
test_evaluator = val_evaluator
