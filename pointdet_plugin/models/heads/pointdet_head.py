"""PointDet's head: every point proposes a box, and the best proposals are refined as queries."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from mmdet3d.registry import MODELS, TASK_UTILS
from mmdet3d.structures import Det3DDataSample
from mmengine.model import BaseModule
from mmengine.structures import InstanceData
from torch import Tensor, nn

from ...layers import MLP, SceneBounds
from ...layers.renorm import use_renorm
from ...layers.roles import mark_as_outputs
from ...ops import gather_points
from ...ops.transfers import constant
from ...structures import depth_boxes
from ..backbones.outputs import BackboneOutputs, final_points
from ..losses import SetCriterion
from ..predictions import BoxPredictions

Config = dict[str, Any]

START_LOGIT = -4.0  # nearly every point is background


class Estimate(NamedTuple):
    logits: Tensor  # (B, Q, classes)
    codes: Tensor  # (B, Q, the coder's terms side by side)
    priors: Tensor  # (B, Q, 7)


class Branches(nn.Module):
    """Gives changes to logits and to a box. The box starts unchanged."""

    def __init__(self, channels: int, num_classes: int, code_width: int, batch_norm: bool) -> None:
        super().__init__()
        self.norm = nn.Identity() if batch_norm else nn.LayerNorm(channels)
        self.classes = MLP([channels] * 2, num_classes, norm=batch_norm)
        self.codes = MLP([channels] * 2, code_width, norm=batch_norm)
        mark_as_outputs(self.classes.out, self.codes.out)
        for parameter in self.codes.out.parameters():
            nn.init.zeros_(parameter)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        features = self.norm(features)
        # Geometry and losses stay in float32 under autocast.
        return self.classes(features).float(), self.codes(features).float()


@MODELS.register_module()
class PointDetHead(BaseModule):
    """Works on any backbone that returns the `fp_*` lists. It uses no absolute position.

    Args:
        in_channels: The width of the backbone's last `fp_features`.
        channels: The decoder's width, which is passed on to `layer`.
        num_layers: So many copies of `layer` each refine the boxes once.
        losses: The terms of the set loss, by name, for the proposals and for each layer.
        prior_size: The side of the cube that each point refines into its proposal, in metres.
        train_cfg: Holds `proposal_assigner` and `assigner`. Without it, the head only predicts.
        test_cfg: The post-processing: arguments of `VotingNMS`, or another `type`.
    """

    def __init__(
        self,
        num_classes: int,
        in_channels: int,
        channels: int,
        queries: Config,
        num_layers: int,
        layer: Config,
        bbox_coder: Config,
        losses: dict[str, Config | None],
        prior_size: float = 0.6,
        train_cfg: Config | None = None,
        test_cfg: Config | None = None,
        init_cfg: Config | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.num_classes = num_classes
        self.prior_size = prior_size
        self.bbox_coder = TASK_UTILS.build(bbox_coder)
        widths = channels, num_classes, sum(self.bbox_coder.code_widths.values())
        self.projection = MLP([in_channels, channels])
        # Queries are few and mostly foreground, so only the proposals use batch statistics.
        self.proposal_branches = Branches(*widths, batch_norm=True)
        self.queries = MODELS.build(queries)
        self.layers = nn.ModuleList(
            MODELS.build({"channels": channels, **layer}) for _ in range(num_layers)
        )
        self.branches = nn.ModuleList(Branches(*widths, batch_norm=False) for _ in self.layers)
        self.criteria: Any = nn.ModuleList(
            SetCriterion(train_cfg[name], losses, self.bbox_coder)
            for name in ("proposal_assigner", "assigner")
            if train_cfg
        )
        self.post_processing = TASK_UTILS.build({"type": "VotingNMS", **(test_cfg or {})})
        use_renorm(self)

    def forward(self, feats: BackboneOutputs) -> tuple[BoxPredictions, BoxPredictions]:
        """Every point's proposal, and the queries' predictions after each layer."""
        memory = final_points(feats)
        memory = memory._replace(features=self.projection(memory.features))
        bounds = SceneBounds.around(memory.xyz)
        cubes = constant([self.prior_size] * 3 + [0], memory.xyz).expand(*memory.xyz.shape[:2], 4)
        logits, codes = self.proposal_branches(memory.features)
        proposals = Estimate(logits + START_LOGIT, codes, torch.cat([memory.xyz, cubes], dim=-1))

        picks = self.queries(memory, proposals.logits)
        features = gather_points(memory.features, picks)
        estimates = [Estimate(*(gather_points(part, picks) for part in proposals))]
        for layer, branches in zip(self.layers, self.branches, strict=True):
            # Each layer answers for its own change alone.
            previous = Estimate(*(part.detach() for part in estimates[-1]))
            boxes = self._decode([previous], bounds).boxes[0]
            features = layer(features, boxes, memory)
            change, codes = branches(features)
            estimates.append(Estimate(previous.logits + change, codes, boxes))
        return self._decode([proposals], bounds), self._decode(estimates[1:] or estimates, bounds)

    def _decode(self, estimates: list[Estimate], bounds: SceneBounds) -> BoxPredictions:
        logits, joined, priors = map(torch.stack, zip(*estimates, strict=True))
        widths = self.bbox_coder.code_widths
        codes = dict(zip(widths, joined.split(list(widths.values()), dim=-1), strict=True))
        return BoxPredictions(logits, self.bbox_coder.decode(codes, priors), codes, bounds, priors)

    def loss(
        self, points: Sequence[Tensor], feats: BackboneOutputs, samples: Sequence[Det3DDataSample]
    ) -> dict[str, list[Tensor]]:
        if not self.criteria:
            raise ValueError("training needs model.train_cfg.proposal_assigner and .assigner")
        proposals, refined = self(feats)
        losses = self.criteria[0](proposals, samples)
        losses = {f"proposal_{name}": by_layer for name, by_layer in losses.items()}
        return losses | (self.criteria[1](refined, samples) if self.layers else {})

    def predict(
        self, points: Sequence[Tensor], feats: BackboneOutputs, samples: Sequence[Det3DDataSample]
    ) -> list[InstanceData]:
        _, refined = self(feats)
        results = []
        for boxes, logits in zip(refined.boxes[-1], refined.logits[-1], strict=True):
            found, scores, labels = self.post_processing(boxes, logits, self.bbox_coder)
            found = depth_boxes(found, self.bbox_coder.oriented)
            results.append(InstanceData(bboxes_3d=found, scores_3d=scores, labels_3d=labels))
        return results
