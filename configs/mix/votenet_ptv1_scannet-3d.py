_base_ = "../_base_/stock-votenet.py"

# VoteHead wants 1,024 seeds of 256 channels. The fourth input channel is the height.
model = dict(
    backbone=dict(
        _delete_=True,
        type="PointTransformerV1",
        in_channels=4,
        channels=(64, 128, 256, 512),
        num_blocks=(1, 2, 3, 2),
        num_neighbours=(16, 16, 16, 16),
        num_points=(4096, 1024, 256, 64),
        fp_channels=((256,), (256,)),
    )
)
