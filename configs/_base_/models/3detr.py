# 3DETR for axis-aligned boxes, with the loss of its ScanNet recipe.
model = dict(
    type="SetDetector3D",
    data_preprocessor=dict(type="Det3DDataPreprocessor", non_blocking=True),
    backbone=dict(
        type="ThreeDETREncoder",
        in_channels=3,
        pre_encoder=dict(num_points=2048, radius=0.2, num_neighbours=64, channels=(64, 128, 256)),
        num_layers=3,
        num_heads=4,
        ffn_channels=128,
        dropout=0.1,
    ),
    bbox_head=dict(
        type="ThreeDETRHead",
        num_classes=18,
        in_channels=256,
        channels=256,
        num_projection_layers=3,
        position_encoding=dict(type="FourierEncoding3D"),
        queries=dict(type="SampledQueries", num_queries=256),
        decoder=dict(type="SetDecoder", num_layers=8, num_heads=4, ffn_channels=256, dropout=0.1),
        branch_dropout=0.3,
        bbox_coder=dict(type="ThreeDETRBoxCoder", num_yaw_bins=0),
        losses=dict(
            cls=dict(type="SetClassLoss", no_object_weight=0.25, loss_weight=1.0),
            center=dict(type="SetL1Loss", code="center", loss_weight=5.0),
            size=dict(type="SetL1Loss", code="size", loss_weight=1.0),
            giou=dict(type="SetGIoULoss", loss_weight=1.0),
        ),
    ),
    train_cfg=dict(
        assigner=dict(
            type="SetAssigner3D",
            match_costs=[
                dict(type="GIoUCost3D", weight=2.0),
                dict(type="mmdet.ClassificationCost", weight=1.0),
            ],
        )
    ),
    test_cfg=dict(min_points=5, nms_thr=0.25, score_thr=0.05, per_class_proposal=True),
)
