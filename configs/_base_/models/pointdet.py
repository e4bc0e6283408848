# PointDet for axis-aligned boxes. Each point is xyz, its height above the floor, and its colour.
model = dict(
    type="SetDetector3D",
    data_preprocessor=dict(type="Det3DDataPreprocessor", non_blocking=True),
    backbone=dict(
        type="PointTransformerV1",
        in_channels=7,
        use_xyz=False,
        renorm=True,
        unit=0.04,
        channels=(64, 128, 192, 256, 384),
        num_blocks=(1, 2, 3, 3, 2),
        num_neighbours=(16, 16, 16, 16, 16),
        strides=(3, 3, 4, 4, 4),
        pooling_stages=2,
        fp_channels=((256,), (192,), (128,)),
        fp_blocks=1,
    ),
    bbox_head=dict(
        type="PointDetHead",
        num_classes=18,
        in_channels=128,
        channels=128,
        queries=dict(type="TopScoreQueries", num_queries=256),
        num_layers=3,
        layer=dict(type="BoxDecoderLayer", num_heads=4, ffn_channels=256, num_neighbours=4),
        bbox_coder=dict(type="RelativeBoxCoder", oriented=False),
        losses=dict(
            cls=dict(type="SetQualityLoss", loss_weight=1.0),
            giou=dict(type="SetGIoULoss", loss_weight=0.5),
            center=dict(type="SetL1Loss", code="center", loss_weight=0.25),
            size=dict(type="SetL1Loss", code="size", loss_weight=0.125),
        ),
    ),
    train_cfg=dict(
        proposal_assigner=dict(
            type="SetAssigner3D", match_costs=[dict(type="PriorCost3D")], queries_per_box=5
        ),
        assigner=dict(
            type="SetAssigner3D",
            match_costs=[dict(type="GIoUCost3D")],
            queries_per_box=4,
            max_cost=0.0,
        ),
    ),
    test_cfg=dict(nms_thr=0.25, score_thr=0.02, vote_thr=0.3),
)
