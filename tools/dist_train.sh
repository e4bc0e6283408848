#!/usr/bin/env bash
# Usage: tools/dist_train.sh CONFIG PROCESSES [options of train.py]
# On several nodes, run it on each, with NNODES, NODE_RANK, MASTER_ADDR and PORT set.
set -euo pipefail
config=${1:?a config} processes=${2:?the number of processes on this node}

exec "${PYTHON:-python}" -m torch.distributed.run \
  --nnodes "${NNODES:-1}" --node_rank "${NODE_RANK:-0}" --nproc_per_node "$processes" \
  --master_addr "${MASTER_ADDR:-127.0.0.1}" --master_port "${PORT:-29500}" \
  "$(dirname "$0")/${TOOL:-train}.py" "$config" "${@:3}" --launcher pytorch
