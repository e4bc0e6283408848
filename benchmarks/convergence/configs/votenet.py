_base_ = "mmdet3d::_base_/models/votenet.py"

model = dict(
    backbone=dict(
        in_channels=7,
        num_points=(1024, 256, 64),
        radius=(0.25, 0.55, 1.2),
        num_samples=(16, 12, 12),
        sa_channels=((32, 32), (48, 64), (96, 96)),
        fp_channels=((96,), (64,)),
    ),
    bbox_head=dict(
        num_classes=15,
        bbox_coder=dict(type="PartialBinBasedBBoxCoder", num_sizes=15),
        vote_module_cfg=dict(in_channels=64, conv_channels=(64,)),
        vote_aggregation_cfg=dict(num_point=128, num_sample=12, mlp_channels=[64, 64, 64]),
        pred_layer_cfg=dict(in_channels=64, shared_conv_channels=(64, 64)),
    ),
    test_cfg=dict(sample_mode="vote"),
)
