model = dict(
    type="PointClassifier",
    data_preprocessor=dict(type="Det3DDataPreprocessor", non_blocking=True),
    backbone=dict(
        type="PointTransformerV1", in_channels=6, num_blocks=(1, 1, 1, 1, 1), fp_channels=()
    ),
    cls_head=dict(type="PointClsHead", num_classes=40, in_channels=512),
)
