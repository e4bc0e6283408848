_base_ = "mmdet3d::groupfree3d/groupfree3d_head-L6-O256_4xb8_scannet-seg.py"
custom_imports = dict(imports=["pointdet_plugin"])

# GroupFree3DHead wants 1,024 seeds of 288 channels.
model = dict(
    backbone=dict(
        _delete_=True,
        type="PointTransformerV1",
        in_channels=3,
        channels=(64, 128, 256, 512),
        num_blocks=(1, 2, 3, 2),
        num_neighbours=(16, 16, 16, 16),
        num_points=(4096, 1024, 256, 64),
        fp_channels=((256,), (288,)),
    )
)

default_hooks = dict(run_checks=dict(type="RunChecksHook"))
