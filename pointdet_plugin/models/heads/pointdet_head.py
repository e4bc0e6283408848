"""PointDet's head: every point proposes a box, and the best proposals are refined as queries."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from mmdet3d.registry import MODELS, TASK_UTILS
from mmdet3d.structures import Det3DDataSample
from mmengine.model import BaseModule
from mmengine.structures import InstanceData
from torch import Tensor, nn

from ...layers import MLP, PointSet, SceneBounds
from ...layers.renorm import use_renorm
from ...layers.roles import mark_as_outputs
from ...ops import gather_points
from ..backbones.outputs import BackboneOutputs, final_points
from ..coders import BoxCoder, BoxCodes, BoxReference
from ..losses import SetCriterion
from ..predictions import BoxPredictions
from .post_processing import PostProcessor, detect_in_batch
from .priors import CubePriors
from .queries import Candidates, QuerySelector

Config = dict[str, Any]

START_LOGIT = -4.0  # nearly every point is background
PAD_LOGIT, PAD_DISTANCE = -50.0, 1e4  # so that padding is neither matched, attended to nor kept


class Estimate(NamedTuple):
    logits: Tensor  # (B, Q, classes)
    outputs: Tensor  # (B, Q, the coder's terms side by side), before its activation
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
        channels: The decoder's width, which is passed on to `queries` and `layer`.
        num_layers: So many copies of `layer` each refine the boxes once.
        losses: The terms of the set loss, by name, for the proposals and for each layer.
        prior_size: The side of the cube that each point refines into its proposal, in metres.
        train_cfg: Holds `proposal_assigner` and `assigner`. Without it, the head only predicts.
        test_cfg: The post-processing: arguments of `VotingNMS`, or another `type`.
    """

    takes_unequal_scenes = True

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
        self.priors = CubePriors(prior_size)
        self.bbox_coder: BoxCoder = TASK_UTILS.build(bbox_coder)
        widths = channels, num_classes, sum(self.bbox_coder.code_widths.values())
        self.projection = MLP([in_channels, channels])
        # Queries are few and mostly foreground, so only the proposals use batch statistics.
        self.proposal_branches = Branches(*widths, batch_norm=True)
        self.queries: QuerySelector = MODELS.build({"channels": channels, **queries})
        if not self.queries.gives_picks:
            raise ValueError(
                f"PointDetHead refines the proposals of points, and {type(self.queries).__name__} "
                "picks no points: use TopScoreQueries or SampledQueries"
            )
        self.layers = nn.ModuleList(
            MODELS.build({"channels": channels, **layer}) for _ in range(num_layers)
        )
        self.branches = nn.ModuleList(Branches(*widths, batch_norm=False) for _ in self.layers)
        self.criteria: Any = nn.ModuleList(
            SetCriterion(train_cfg[name], losses, self.bbox_coder, "sigmoid")
            for name in ("proposal_assigner", "assigner")
            if train_cfg
        )
        self.post_processing: PostProcessor = TASK_UTILS.build(
            {"type": "VotingNMS", **(test_cfg or {})}
        )
        use_renorm(self)

    def forward(self, feats: BackboneOutputs) -> tuple[BoxPredictions, BoxPredictions]:
        """Every point's proposal, and the queries' predictions after each layer."""
        return self._run(final_points(feats))

    def _propose(self, points: PointSet) -> tuple[Candidates, Tensor, Tensor]:
        """As a dense batch: the points, their boxes' outputs, and places with any padding afar."""
        points = points._replace(features=self.projection(points.features))
        logits, outputs = self.proposal_branches(points.features)
        logits, places = logits + START_LOGIT, points.xyz
        if points.offsets is not None:
            rows = points.padded_rows()
            is_padding = (rows - rows[:, :1] != torch.arange(rows.shape[1], device=rows.device))[
                ..., None
            ]
            points, outputs = points.padded(), gather_points(outputs, rows)
            logits = gather_points(logits, rows).masked_fill(is_padding, PAD_LOGIT)
            places = points.xyz + PAD_DISTANCE * is_padding
        return (
            Candidates(points, points.features, SceneBounds.around(points.xyz), logits),
            outputs,
            places,
        )

    def _run(self, points: PointSet) -> tuple[BoxPredictions, BoxPredictions]:
        candidates, outputs, places = self._propose(points)
        memory, bounds = candidates.points._replace(xyz=places), candidates.bounds
        assert candidates.logits is not None
        proposals = Estimate(candidates.logits, outputs, self.priors(places))

        _, features, picks = self.queries(candidates)
        assert picks is not None
        estimates = [Estimate(*(gather_points(part, picks) for part in proposals))]
        for layer, branches in zip(self.layers, self.branches, strict=True):
            # Each layer answers for its own change alone.
            logits, outputs, priors = (part.detach() for part in estimates[-1])
            boxes, _ = self._decode(outputs, BoxReference(bounds, priors))
            features = layer(features, boxes, memory)
            change, outputs = branches(features)
            estimates.append(Estimate(logits + change, outputs, boxes))
        return self._stack([proposals], bounds), self._stack(estimates[1:] or estimates, bounds)

    def _decode(self, outputs: Tensor, reference: BoxReference) -> tuple[Tensor, BoxCodes]:
        widths = self.bbox_coder.code_widths
        terms = dict(zip(widths, outputs.split(list(widths.values()), dim=-1), strict=True))
        codes = self.bbox_coder.activate(terms, reference)
        return self.bbox_coder.decode(codes, reference), codes

    def _stack(self, estimates: list[Estimate], bounds: SceneBounds) -> BoxPredictions:
        logits, outputs, priors = map(torch.stack, zip(*estimates, strict=True))
        boxes, codes = self._decode(outputs, BoxReference(bounds, priors))
        return BoxPredictions(logits, boxes, codes, bounds, priors)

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
        final = final_points(feats)
        if final.offsets is None:
            return self._detect(points, self(feats)[1])
        # One by one, because the number of a scene's queries follows its size.
        scenes = zip(points, final.scenes(), strict=True)
        return [self._detect([xyz], self._run(scene)[1])[0] for xyz, scene in scenes]

    def _detect(self, points: Sequence[Tensor], refined: BoxPredictions) -> list[InstanceData]:
        boxes, scores = refined.boxes[-1], refined.logits[-1].sigmoid()
        return detect_in_batch(
            self.post_processing, points, boxes, scores, scores.amax(-1), self.bbox_coder.oriented
        )
