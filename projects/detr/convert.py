"""Download facebook/detr-resnet-50, and save its weights under our names."""

import argparse
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor

from pointdet_plugin.checkpoints.weights import rename
from pointdet_plugin.io.files import atomic_write

PUBLISHED = "facebook/detr-resnet-50"
RULES = [
    (r"^model\.", ""),
    (r"conv_encoder\.model\.", ""),
    (r"^input_projection", "projection"),
    (r"^query_position_embeddings", "queries"),
    (r"^encoder\.layers", "encoder"),
    (r"layernorm", "norm"),
    (r"self_attn_layer_norm", "self_norm"),
    (r"encoder_attn_layer_norm", "cross_norm"),
    (r"final_layer_norm", "ffn_norm"),
    (r"self_attn", "self_attention"),
    (r"encoder_attn", "cross_attention"),
    (r"q_proj", "query"),
    (r"k_proj", "key"),
    (r"v_proj", "value"),
    (r"out_proj", "out"),
    (r"fc1", "ffn.hidden"),
    (r"fc2", "ffn.out"),
    (r"^class_labels_classifier", "class_branch"),
    (r"^bbox_predictor\.layers\.2", "box_branch.out"),
    (r"^bbox_predictor\.layers", "box_branch.linears"),
]


def published_weights(file: str | None = None) -> dict[str, Tensor]:
    stored = load_file(file or hf_hub_download(PUBLISHED, "model.safetensors"))
    weights = {rename(name, RULES): value for name, value in stored.items()}
    for name in list(weights):  # its frozen BatchNorm counts no batches
        if name.endswith("running_var"):
            weights[name.replace("running_var", "num_batches_tracked")] = torch.tensor(0)
    return weights


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m projects.detr.convert", description=__doc__)
    parser.add_argument("out", type=Path, help="the .pth file to write")
    parser.add_argument("--file", help="a model.safetensors that you already have")
    options = parser.parse_args()
    with atomic_write(options.out) as path, path.open("wb") as out:
        torch.save({"state_dict": published_weights(options.file)}, out)
