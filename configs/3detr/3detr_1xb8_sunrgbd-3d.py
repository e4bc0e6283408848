_base_ = [
    "../_base_/models/3detr.py",
    "../_base_/datasets/sunrgbd-3d.py",
    "../_base_/schedules/3detr-1080e.py",
    "../_base_/default_runtime.py",
]

model = dict(
    bbox_head=dict(
        num_classes=10,
        queries=dict(num_queries=128),
        bbox_coder=dict(num_yaw_bins=12),
        losses=dict(
            cls=dict(no_object_weight=0.1),
            giou=None,
            yaw_bin=dict(type="SetYawBinLoss", loss_weight=0.1),
            yaw_residual=dict(type="SetYawResidualLoss", loss_weight=0.5),
        ),
    ),
    train_cfg=dict(
        assigner=dict(
            match_costs=[
                dict(type="GIoUCost3D", weight=3.0),
                dict(type="mmdet.ClassificationCost", weight=1.0),
                dict(type="CenterCost3D", weight=5.0, relative=True),
                dict(type="ObjectnessCost", weight=5.0),
            ]
        )
    ),
)

optim_wrapper = dict(optimizer=dict(lr=7e-4))
_base_.param_scheduler[0].start_factor = 1e-6 / 7e-4
