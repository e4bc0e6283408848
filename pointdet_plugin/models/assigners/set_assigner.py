"""Hungarian matching of queries to ground-truth boxes."""

import logging
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmdet.models.task_modules import AssignResult, BaseAssigner
from mmdet3d.registry import TASK_UTILS
from mmengine.logging import print_log
from mmengine.structures import InstanceData
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ...structures import box_tensor
from .costs import BatchedCost, SceneMeta, stack_scenes
from .matching import cheapest_matching


@TASK_UTILS.register_module()
class SetAssigner3D(BaseAssigner):
    """Gives each box its own `queries_per_box` queries, so that the sum of `match_costs` is least.

    Where queries are scarce, every box gets equally fewer. A pair that costs `max_cost` or more
    is left unmatched, so that a box with no query near it does not drag in a far one.

    A cost must score each prediction on its own, because all layers are scored in one call.
    """

    def __init__(
        self,
        match_costs: Sequence[dict[str, Any]] | dict[str, Any],
        queries_per_box: int = 1,
        max_cost: float = math.inf,
    ) -> None:
        if queries_per_box < 1:
            raise ValueError(f"queries_per_box must be at least 1, not {queries_per_box}")
        self.queries_per_box = queries_per_box
        self.max_cost = max_cost
        configs = [match_costs] if isinstance(match_costs, dict) else match_costs
        if not configs:
            raise ValueError("match_costs must hold at least one cost")
        self.match_costs = [TASK_UTILS.build(config) for config in configs]
        self._said_too_few_queries = False

    def assign(
        self,
        pred_instances: InstanceData,
        gt_instances: InstanceData,
        img_meta: SceneMeta = None,
        **kwargs: Any,
    ) -> AssignResult:
        """Match one scene. The labels may be called `labels` or `labels_3d`."""
        if "labels" not in gt_instances:
            gt_instances = gt_instances.new(
                labels=gt_instances.labels_3d, **dict(gt_instances.items())
            )
        gt_inds = self.assign_batch([pred_instances], [gt_instances], [img_meta])[0, 0]
        labels = torch.cat([gt_inds.new_full((1,), -1), gt_instances.labels])[gt_inds]
        return AssignResult(len(gt_instances), gt_inds, max_overlaps=None, labels=labels)

    @torch.no_grad()
    def assign_batch(
        self,
        pred_instances: Sequence[InstanceData],  # for each scene, L * Q rows: layer after layer
        gt_instances: Sequence[InstanceData],
        metas: Sequence[SceneMeta],
        num_layers: int = 1,
    ) -> Tensor:  # (L, B, Q): a box's number in its scene, counted from 1, or 0 for no box
        """Match every layer of every scene on its own, with one copy to the host."""
        terms = self._terms(pred_instances, gt_instances, metas)
        costs = torch.stack(terms).sum(0).cpu().numpy()

        num_queries = len(pred_instances[0]) // num_layers
        gt_inds = np.zeros((num_layers, len(costs), num_queries), np.int64)
        for position, num_boxes in enumerate(map(len, gt_instances)):
            cost = costs[position, :, :num_boxes]
            if not np.isfinite(cost).all():
                own_terms = [term[position, :, :num_boxes] for term in terms]
                raise ValueError(self._describe_non_finite(own_terms, position, metas[position]))
            if num_boxes > num_queries:
                self._say_too_few_queries(num_boxes, num_queries)
            copies = max(1, min(self.queries_per_box, num_queries // max(num_boxes, 1)))
            for layer, matrix in enumerate(cost.reshape(num_layers, num_queries, num_boxes)):
                matrix = matrix.clip(max=self.max_cost)
                queries, boxes = cheapest_matching(matrix, copies)
                fit = matrix[queries, boxes] < np.float32(self.max_cost)
                gt_inds[layer, position, queries[fit]] = boxes[fit] + 1
        return torch.from_numpy(gt_inds).to(terms[0].device, non_blocking=True)

    def _terms(
        self,
        predicted: Sequence[InstanceData],
        true: Sequence[InstanceData],
        metas: Sequence[SceneMeta],
    ) -> list[Tensor]:
        """Each cost as (B, L * Q, G), padded to the most boxes."""
        terms, batch = [], None
        for cost in self.match_costs:
            if type(cost).__call__ is BatchedCost.__call__:  # a subclass may bring its own
                batch = batch or (
                    stack_scenes(predicted),
                    pad_sequence([box_tensor(scene.bboxes_3d) for scene in true], batch_first=True),
                )
                terms.append(cost.batched(*batch, metas).float())
            else:
                by_scene = [
                    cost(pred_instances=scene, gt_instances=truth, img_meta=meta).float().T
                    for scene, truth, meta in zip(predicted, true, metas, strict=True)
                ]
                terms.append(pad_sequence(by_scene, batch_first=True).mT)
        return terms

    def _describe_non_finite(self, terms: list[Tensor], position: int, meta: SceneMeta) -> str:
        named = zip(self.match_costs, terms, strict=True)
        names = [type(cost).__name__ for cost, term in named if not term.isfinite().all()]
        scene = (meta or {}).get("lidar_path", f"scene {position} of the batch")
        culprit = " and ".join(names) or "its sum"
        return (
            f"the matching cost of {scene} holds NaN or infinity, in {culprit}. "
            "Either that scene's boxes are not finite, or training has diverged."
        )

    def _say_too_few_queries(self, num_boxes: int, num_queries: int) -> None:
        if not self._said_too_few_queries:
            self._said_too_few_queries = True
            print_log(
                f"A scene has {num_boxes} boxes but there are only {num_queries} queries, so some "
                "boxes are not learned. Raise num_queries.",
                logger="current",
                level=logging.WARNING,
            )
