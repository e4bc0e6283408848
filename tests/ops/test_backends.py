import os
import subprocess
import sys
from itertools import accumulate
from types import SimpleNamespace

import pytest
import torch

from pointdet_plugin import ops
from pointdet_plugin.compat import mmcv_kernels
from pointdet_plugin.ops import backends
from pointdet_plugin.ops.cuda import with_mmcv, with_torch

from .samples import cloud

CPU, CUDA = torch.device("cpu"), torch.device("cuda")


@pytest.mark.parametrize(
    ("setting", "mmcv", "triton", "on_cuda", "on_cpu"),
    [
        ("", True, True, "mmcv", "numba"),
        ("", False, True, "triton", "numba"),
        ("auto", False, False, "torch", "numba"),
        ("triton", True, True, "triton", "numba"),
        ("torch", True, True, "torch", "torch"),
        ("numba", True, True, "numba", "numba"),
    ],
)
def test_the_choice_of_backend(monkeypatch, setting, mmcv, triton, on_cuda, on_cpu):
    monkeypatch.setenv(backends.SETTING, setting)
    monkeypatch.delenv("TRITON_INTERPRET", raising=False)
    monkeypatch.setattr(backends, "has_mmcv_cuda", lambda: mmcv)
    monkeypatch.setattr(backends, "has_triton", lambda: triton)
    assert (backends.backend_name(CUDA), backends.backend_name(CPU)) == (on_cuda, on_cpu)


@pytest.mark.parametrize(
    ("setting", "words"), [("fast", "must be auto"), ("mmcv", "not installed")]
)
def test_a_backend_that_cannot_serve_is_named(monkeypatch, setting, words):
    monkeypatch.setenv(backends.SETTING, setting)
    monkeypatch.setattr(backends, "has_mmcv_cuda", lambda: False)
    with pytest.raises(ValueError, match=f"POINTDET_BACKEND .*{words}"):
        backends.backend_name(CUDA)


def test_plain_pytorch_works_in_chunks(monkeypatch):
    monkeypatch.setattr(with_torch, "CHUNK", 1000)
    xyz = cloud("lattice", 300)
    assert torch.equal(with_torch.search(xyz, [0, 300], xyz, [0, 300], 9), ops.knn(xyz, xyz, 9))


def _knn_forward(xyz, centres, found, squared, *, b, n, m, nsample):
    assert (nsample < 100, xyz.shape, centres.shape) == (True, (b, n, 3), (b, m, 3))
    found.copy_(mmcv_kernels.nearest(xyz, centres, nsample))


# What its CUDA source computes, for machines that cannot run it.
MMCV_ON_CPU = SimpleNamespace(
    furthest_point_sampling_forward=lambda xyz, _, picks, b, n, m: picks.copy_(
        ops.farthest_point_sample(xyz.view(b, n, 3), m)
    ),
    knn_forward=_knn_forward,
    ball_query_forward=mmcv_kernels.ball_query_forward,
)


@pytest.mark.parametrize("k", [8, 120])
def test_mmcvs_dense_kernels_serve_packed_scenes(monkeypatch, k):
    is_real = torch.cuda.is_available() and backends.has_mmcv_cuda()
    if not is_real:
        monkeypatch.setattr(with_mmcv, "_extension", lambda: MMCV_ON_CPU)
        monkeypatch.setattr(with_mmcv, "has_triton", lambda: False)
    sizes, counts = [200, 200, 30, 200, 0, 5, 5], [20, 20, 0, 20, 0, 9, 9]
    offsets, query_offsets = (list(accumulate(part, initial=0)) for part in (sizes, counts))
    xyz, queries = cloud("uniform", sum(sizes)), cloud("uniform", sum(counts), seed=1)
    there = [part.to("cuda" if is_real else "cpu") for part in (xyz, queries)]

    picks = with_mmcv.farthest_point_sample(there[0], offsets, counts).cpu()
    assert torch.equal(picks, ops.farthest_point_sample(xyz, counts, offsets))
    near = with_mmcv.search(there[0], offsets, there[1], query_offsets, k).cpu()
    assert torch.equal(near, ops.knn(xyz, queries, k, offsets, query_offsets))
    balls = with_mmcv.search(there[0], offsets, there[1], query_offsets, k, 0.3, 0.1).cpu()
    assert torch.equal(balls, ops.ball_query(xyz, queries, 0.3, k, offsets, query_offsets, 0.1))
    assert picks.dtype == near.dtype == balls.dtype == torch.int64


COMPILE = """
import sys, triton
from triton.backends.compiler import GPUTarget
from pointdet_plugin.ops.cuda import triton_kernels, with_triton

TYPES = dict(total="i32", k="i32", outer="fp32", inner="fp32")
TYPES |= dict.fromkeys(["by_axis", "nearest", "queries"], "*fp32")
for kernel, settings in [
    (triton_kernels.sample, with_triton.SAMPLE),
    (triton_kernels.search, with_triton.SEARCH | dict(is_ball=False, slots=16)),
    (triton_kernels.search, with_triton.SEARCH | dict(is_ball=False, slots=1)),
    (triton_kernels.search, with_triton.SEARCH | dict(is_ball=True, slots=with_triton.MAX_K)),
]:
    constants = {name: settings[name] for name in kernel.arg_names if name in settings}
    options = {name: settings[name] for name in settings if name not in constants}
    types = TYPES | dict.fromkeys(constants, "constexpr")
    signature = {name: types.get(name, "*i64") for name in kernel.arg_names}
    for capability in (80, 90):
        source = triton.compiler.ASTSource(kernel, signature, constants)
        code = triton.compile(source, GPUTarget("cuda", capability, 32), options).asm
        print(f"sm_{capability}" in code["ptx"], len(code["cubin"]) > 0, "fma." not in code["ptx"])
"""


def test_the_triton_kernels_compile_for_ampere_and_hopper(tmp_path):
    pytest.importorskip("triton", minversion="3.3")
    settings = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    result = subprocess.run(
        [sys.executable, "-c", COMPILE], env=settings, capture_output=True, text=True
    )
    assert result.stdout.split() == ["True"] * 24, result.stderr
