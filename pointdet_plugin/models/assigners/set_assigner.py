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
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from .costs import SceneMeta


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
        scenes = list(zip(pred_instances, gt_instances, metas, strict=True))
        costs = [torch.stack(self._terms(*scene)).sum(0).flatten() for scene in scenes]
        ends = np.cumsum([len(cost) for cost in costs])
        on_host = np.split(torch.cat(costs).cpu().numpy(), ends[:-1])

        num_queries = len(pred_instances[0]) // num_layers
        gt_inds = np.zeros((num_layers, len(scenes), num_queries), np.int64)
        for position, (scene, cost) in enumerate(zip(scenes, on_host, strict=True)):
            num_boxes = len(gt_instances[position])
            if not np.isfinite(cost).all():
                raise ValueError(self._describe_non_finite(position, *scene))
            if num_boxes > num_queries:
                self._say_too_few_queries(num_boxes, num_queries)
            copies = max(1, min(self.queries_per_box, num_queries // max(num_boxes, 1)))
            for layer, matrix in enumerate(cost.reshape(num_layers, num_queries, num_boxes)):
                matrix = matrix.clip(max=self.max_cost)
                queries, places = linear_sum_assignment(matrix.repeat(copies, axis=1))
                boxes = places // copies
                fit = matrix[queries, boxes] < np.float32(self.max_cost)
                gt_inds[layer, position, queries[fit]] = boxes[fit] + 1
        return torch.from_numpy(gt_inds).to(costs[0].device, non_blocking=True)

    def _terms(self, predicted: InstanceData, true: InstanceData, meta: SceneMeta) -> list[Tensor]:
        return [
            cost(pred_instances=predicted, gt_instances=true, img_meta=meta).float()
            for cost in self.match_costs
        ]

    def _describe_non_finite(
        self, position: int, predicted: InstanceData, true: InstanceData, meta: SceneMeta
    ) -> str:
        terms = zip(self.match_costs, self._terms(predicted, true, meta), strict=True)
        names = [type(cost).__name__ for cost, term in terms if not term.isfinite().all()]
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
