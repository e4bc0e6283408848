# The official segmentation network. Each config sets `num_classes` and `ignore_index`.
model = dict(
    type="PointSegmentor",
    data_preprocessor=dict(type="Det3DDataPreprocessor", non_blocking=True),
    backbone=dict(
        type="PointTransformerV1",
        in_channels=6,
        channels=(32, 64, 128, 256, 512),
        num_blocks=(1, 2, 3, 5, 2),
        num_neighbours=(8, 16, 16, 16, 16),
        strides=(1, 4, 4, 4, 4),
        fp_channels=((256,), (128,), (64,), (32,)),
        attention=dict(mode="vector", share=8, position="both"),
    ),
    decode_head=dict(
        type="PointTransformerSegHead",
        channels=32,
        loss_decode=dict(type="mmdet.CrossEntropyLoss", avg_non_ignore=True),
    ),
    test_cfg=dict(mode="voxel", voxel_size=0.04, max_points=80000, max_passes=None),
)
