_base_ = "../_base_/stock-votenet.py"

# VoteNet's PointNet++ backbone and data, under 3DETR's head.
model = dict(
    bbox_head=dict(
        _delete_=True,
        type="ThreeDETRHead",
        num_classes=18,
        in_channels=256,
        channels=256,
        num_projection_layers=1,
        position_encoding=dict(type="FourierEncoding3D"),
        queries=dict(type="SampledQueries", num_queries=256),
        decoder=dict(type="SetDecoder", num_layers=8, num_heads=4, ffn_channels=256, dropout=0.1),
        bbox_coder=dict(type="ThreeDETRBoxCoder"),
        losses=dict(
            cls=dict(type="SetClassLoss", no_object_weight=0.25),
            center=dict(type="SetL1Loss", code="center", loss_weight=5.0),
            size=dict(type="SetL1Loss", code="size"),
            giou=dict(type="SetGIoULoss"),
        ),
    ),
    train_cfg=dict(
        _delete_=True,
        assigner=dict(
            type="SetAssigner3D",
            match_costs=[
                dict(type="GIoUCost3D", weight=2.0),
                dict(type="mmdet.ClassificationCost"),
            ],
        ),
    ),
    test_cfg=dict(_delete_=True, nms_thr=0.25, score_thr=0.05),
)

# VoteNet's learning rate is far too high for a transformer.
optim_wrapper = dict(optimizer=dict(lr=5e-4, weight_decay=0.1), clip_grad=dict(max_norm=0.1))
auto_scale_lr = dict(base_batch_size=8)
