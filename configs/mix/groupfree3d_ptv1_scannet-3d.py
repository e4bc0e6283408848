_base_ = "mmdet3d::groupfree3d/groupfree3d_head-L6-O256_4xb8_scannet-seg.py"
custom_imports = dict(imports=["pointdet_plugin"])
runner_type = "mmdet3d.PointRunner"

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

train_pipeline = [
    dict(type="LoadScan", coord_type="DEPTH", load_dim=6, use_dim=3),
    dict(
        type="LoadAnnotations3D",
        with_bbox_3d=True,
        with_label_3d=True,
        with_mask_3d=True,
        with_seg_3d=True,
    ),
    dict(type="DropNonFinitePoints"),
    dict(type="GlobalAlignment", rotation_axis=2),
    dict(type="PointSegClassMapping"),
    dict(type="RandomPointSample", num_points=50000),
    dict(
        type="RandomFlip3D",
        sync_2d=False,
        flip_ratio_bev_horizontal=0.5,
        flip_ratio_bev_vertical=0.5,
    ),
    dict(
        type="GlobalRotScaleTrans",
        rot_range=[-0.087266, 0.087266],
        scale_ratio_range=[1.0, 1.0],
    ),
    dict(
        type="Pack3DDetInputs",
        keys=["points", "gt_bboxes_3d", "gt_labels_3d", "pts_semantic_mask", "pts_instance_mask"],
    ),
]
test_pipeline = [
    dict(type="LoadScan", coord_type="DEPTH", load_dim=6, use_dim=3),
    dict(type="DropNonFinitePoints"),
    dict(type="GlobalAlignment", rotation_axis=2),
    dict(
        type="MultiScaleFlipAug3D",
        img_scale=(1333, 800),
        pts_scale_ratio=1,
        flip=False,
        transforms=[
            dict(
                type="GlobalRotScaleTrans",
                rot_range=[0, 0],
                scale_ratio_range=[1.0, 1.0],
                translation_std=[0, 0, 0],
            ),
            dict(
                type="RandomFlip3D",
                sync_2d=False,
                flip_ratio_bev_horizontal=0.5,
                flip_ratio_bev_vertical=0.5,
            ),
            dict(type="PointSample", num_points=50000),
        ],
    ),
    dict(type="Pack3DDetInputs", keys=["points"]),
]

train_dataloader = dict(dataset=dict(dataset=dict(pipeline=train_pipeline)))
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = val_dataloader
val_evaluator = dict(type="IndoorAPMetric")
test_evaluator = val_evaluator
default_hooks = dict(checkpoint=dict(save_best="mAP_0.25", rule="greater"))
