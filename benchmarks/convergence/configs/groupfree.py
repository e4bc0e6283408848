_base_ = "mmdet3d::_base_/models/groupfree3d.py"

model = dict(
    backbone=dict(
        in_channels=7,
        num_points=(512, 256, 64),
        radius=(0.3, 0.6, 1.2),
        num_samples=(16, 12, 12),
        sa_channels=((32, 32), (48, 64), (96, 96)),
        fp_channels=((96,), (64,)),
    ),
    bbox_head=dict(
        num_classes=15,
        in_channels=64,
        num_decoder_layers=1,
        num_proposal=64,
        size_cls_agnostic=False,
        bbox_coder=dict(type="GroupFree3DBBoxCoder", num_sizes=15, size_cls_agnostic=False),
        transformerlayers=dict(
            attn_cfgs=dict(embed_dims=64, num_heads=4, attn_drop=0, dropout_layer=None),
            ffn_cfgs=dict(embed_dims=64, feedforward_channels=128, ffn_drop=0),
        ),
        decoder_self_posembeds=dict(
            type="ConvBNPositionalEncoding", input_channel=6, num_pos_feats=64
        ),
        decoder_cross_posembeds=dict(
            type="ConvBNPositionalEncoding", input_channel=3, num_pos_feats=64
        ),
        pred_layer_cfg=dict(in_channels=64, shared_conv_channels=(64, 64)),
        center_loss=dict(beta=0.04),  # these two as in its ScanNet config
        size_res_loss=dict(beta=1 / 9, loss_weight=10 / 9),
    ),
)
