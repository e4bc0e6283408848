_base_ = "../../configs/demo/3detr_rooms.py"
custom_imports = dict(imports=["pointdet_plugin", "projects.custom_component.size_cost"])

costs = [*_base_.model.train_cfg.assigner.match_costs, dict(type="SizeCost", weight=0.5)]
model = dict(train_cfg=dict(assigner=dict(match_costs=costs)))
