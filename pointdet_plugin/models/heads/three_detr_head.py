"""3DETR's head: queries attend to the encoded points, and each predicts one box."""

from collections.abc import Sequence
from typing import Any

from mmdet3d.registry import MODELS, TASK_UTILS
from mmdet3d.structures import Det3DDataSample
from mmengine.model import BaseModule
from mmengine.structures import InstanceData
from torch import Tensor, nn

from ...layers import MLP, PointSet, SceneBounds
from ...layers.roles import mark_as_outputs
from ..backbones.outputs import BackboneOutputs, final_points, input_xyz
from ..coders import BoxCoder, BoxReference
from ..losses import SetCriterion
from ..predictions import BoxPredictions
from .post_processing import PostProcessor, detect_in_batch
from .priors import CubePriors
from .queries import Candidates, QuerySelector

Config = dict[str, Any]


@MODELS.register_module()
class ThreeDETRHead(BaseModule):
    """Works on any backbone that returns `sa_xyz` and the `fp_*` lists.

    Args:
        in_channels: The width of the backbone's last `fp_features`.
        channels: The decoder's width, which is passed on to the parts that need it.
        losses: The terms of the set loss, by name.
        num_projection_layers: The depth of the MLP between backbone and decoder.
        branch_dropout: Dropout in the MLPs that predict the class and the box.
        train_cfg: Holds `assigner`. Without it, the head only predicts.
        test_cfg: The post-processing: arguments of `ObjectnessNMS`, or another `type`.
        prior_size: The side of the cube at each query, in metres, for a coder that refines a box.
    """

    def __init__(
        self,
        num_classes: int,
        in_channels: int,
        channels: int,
        position_encoding: Config,
        queries: Config,
        decoder: Config,
        bbox_coder: Config,
        losses: dict[str, Config | None],
        num_projection_layers: int = 3,
        branch_dropout: float = 0.3,
        train_cfg: Config | None = None,
        test_cfg: Config | None = None,
        init_cfg: Config | None = None,
        prior_size: float = 0.6,
    ) -> None:
        super().__init__(init_cfg)
        self.num_classes = num_classes
        self.projection = MLP([in_channels, *[channels] * num_projection_layers])
        self.position_encoding = MODELS.build({"channels": channels, **position_encoding})
        self.queries: QuerySelector = MODELS.build({"channels": channels, **queries})
        if self.queries.needs_logits:
            raise ValueError(
                f"{type(self.queries).__name__} ranks points by their proposals, and ThreeDETRHead "
                "makes none: use SampledQueries or LearnedQueries"
            )
        self.priors = CubePriors(prior_size)
        self.decoder = MODELS.build({"channels": channels, **decoder})
        self.bbox_coder: BoxCoder = TASK_UTILS.build(bbox_coder)

        def branch(width: int) -> MLP:
            mlp = MLP([channels] * 3, out_channels=width, dropout=branch_dropout)
            mark_as_outputs(mlp.out)
            return mlp

        self.class_branch = branch(num_classes + 1)
        self.box_branches = nn.ModuleDict(
            {name: branch(width) for name, width in self.bbox_coder.code_widths.items()}
        )
        self.criterion = (
            SetCriterion(train_cfg["assigner"], losses, self.bbox_coder, "softmax")
            if train_cfg
            else None
        )
        self.post_processing: PostProcessor = TASK_UTILS.build(
            {"type": "ObjectnessNMS", **(test_cfg or {})}
        )

    def memory(self, feats: BackboneOutputs) -> PointSet:
        """The points that the queries attend to."""
        points = final_points(feats).padded()
        return points._replace(features=self.projection(points.features))

    def forward(self, feats: BackboneOutputs, last_layer_only: bool = False) -> BoxPredictions:
        bounds = SceneBounds.around(input_xyz(feats))
        memory = self.memory(feats)
        memory_position = self.position_encoding(bounds.to_unit(memory.xyz))
        queries = self.queries(Candidates(memory, memory_position, bounds))
        decoded = self.decoder(queries.embeddings, memory.features, memory_position)  # (L, B, Q, C)
        if last_layer_only:
            decoded = decoded[-1:]

        # Geometry and losses stay in float32 under autocast.
        outputs = {name: branch(decoded).float() for name, branch in self.box_branches.items()}
        reference = BoxReference(bounds, self.priors(queries.xyz).expand(*decoded.shape[:3], 7))
        codes = self.bbox_coder.activate(outputs, reference)
        boxes = self.bbox_coder.decode(codes, reference)
        return BoxPredictions(self.class_branch(decoded).float(), boxes, codes, *reference)

    def loss(
        self, points: Sequence[Tensor], feats: BackboneOutputs, samples: Sequence[Det3DDataSample]
    ) -> dict[str, list[Tensor]]:
        if self.criterion is None:
            raise ValueError("training needs model.train_cfg.assigner")
        return self.criterion(self(feats), samples)

    def predict(
        self, points: Sequence[Tensor], feats: BackboneOutputs, samples: Sequence[Det3DDataSample]
    ) -> list[InstanceData]:
        predictions = self(feats, last_layer_only=True)
        boxes, probabilities = predictions.boxes[0], predictions.logits[0].softmax(-1)
        scores, objectness = probabilities[..., :-1], 1 - probabilities[..., -1]
        return detect_in_batch(
            self.post_processing, points, boxes, scores, objectness, self.bbox_coder.oriented
        )
