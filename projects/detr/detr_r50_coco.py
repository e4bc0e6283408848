# The published model and optimiser, with mmdet's plain COCO pipeline.
_base_ = ["mmdet::_base_/datasets/coco_detection.py", "../../configs/_base_/default_runtime.py"]
custom_imports = dict(imports=["projects.detr"])
default_scope = "mmdet"

unused_ids = (0, 12, 26, 29, 30, 45, 66, 68, 69, 71, 83)
model = dict(
    type="ImageDETR",
    data_preprocessor=dict(
        type="DetDataPreprocessor",
        mean=(123.675, 116.28, 103.53),
        std=(58.395, 57.12, 57.375),
        bgr_to_rgb=True,
    ),
    backbone=dict(
        type="ResNet",
        depth=50,
        out_indices=(3,),
        frozen_stages=1,
        norm_cfg=dict(type="BN", requires_grad=False),
        init_cfg=dict(
            type="Pretrained",
            checkpoint="https://download.pytorch.org/models/resnet50-0676ba61.pth",
        ),
    ),
    in_channels=2048,
    layer=dict(channels=256, num_heads=8, ffn_channels=2048, dropout=0.1, post_norm=True),
    num_layers=6,
    num_queries=100,
    num_logits=91,
    class_logits=sorted(set(range(91)) - set(unused_ids)),
    criterion=dict(
        match_costs=[
            dict(type="mmdet.ClassificationCost", weight=1.0),
            dict(type="mmdet.BBoxL1Cost", weight=5.0, box_format="xywh"),
            dict(type="mmdet.IoUCost", weight=2.0, iou_mode="giou"),
        ],
        no_object_weight=0.1,
        loss_cls=dict(type="CrossEntropyLoss", loss_weight=1.0),
        loss_bbox=dict(type="L1Loss", loss_weight=5.0),
        loss_iou=dict(type="GIoULoss", loss_weight=2.0),
    ),
)
del unused_ids

optim_wrapper = dict(
    type="OptimWrapper",
    optimizer=dict(type="AdamW", lr=1e-4, weight_decay=1e-4),
    clip_grad=dict(max_norm=0.1),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.1))),
)
param_scheduler = [dict(type="MultiStepLR", milestones=[200], gamma=0.1)]
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=300, val_interval=10)
val_cfg = dict(type="ValLoop")
test_cfg = dict(type="TestLoop")
default_hooks = dict(checkpoint=dict(save_best="coco/bbox_mAP"))
