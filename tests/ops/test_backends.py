import os
import re
import subprocess
import sys
from contextlib import contextmanager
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


@pytest.fixture
def gpu_backends(monkeypatch):
    """Which are installed on a GPU, each with the error that it raises, or None."""
    installed = {"torch": None}

    def try_search(name, device):
        if installed[name]:
            raise installed[name]

    monkeypatch.delenv("TRITON_INTERPRET", raising=False)
    monkeypatch.setattr(backends, "is_installed", installed.__contains__)
    monkeypatch.setattr(backends, "_try_search", try_search)
    monkeypatch.setattr(backends, "kernels", lambda name: name)
    backends.failure.cache_clear()
    yield installed
    backends.failure.cache_clear()


@pytest.mark.parametrize(
    ("setting", "installed", "on_cuda", "on_cpu"),
    [
        ("", ["mmcv", "triton"], "FPS by numba, search by triton", "numba"),
        ("", ["mmcv"], "FPS by numba, search by mmcv", "numba"),
        ("auto", [], "FPS by numba, search by torch (small scenes) or numba", "numba"),
        ("mmcv", ["mmcv", "triton"], "FPS by mmcv, search by mmcv", "numba"),
        ("torch", ["mmcv", "triton"], "FPS by torch, search by torch", "torch"),
        ("numba", ["mmcv", "triton"], "FPS by numba, search by numba", "numba"),
    ],
)
def test_the_choice_of_backend(monkeypatch, gpu_backends, setting, installed, on_cuda, on_cpu):
    monkeypatch.setenv(backends.SETTING, setting)
    gpu_backends |= dict.fromkeys(installed)
    assert backends.describe_backends(CUDA) == on_cuda
    assert backends.describe_backends(CPU) == f"FPS by {on_cpu}, search by {on_cpu}"


def test_a_backend_that_cannot_start_gives_way_and_the_log_says_so(gpu_backends):
    gpu_backends |= {"triton": RuntimeError("Failed to find C compiler."), "mmcv": None}
    with pytest.warns(UserWarning, match="triton backend fails on cuda.*C compiler"):
        assert backends.search_backend(CUDA, 40000) == "mmcv"
    assert re.search("search by mmcv.*triton.*C compiler", backends.describe_backends(CUDA))


def test_a_search_past_a_backends_limits_goes_to_the_next(gpu_backends):
    gpu_backends |= {"triton": None, "mmcv": None}
    assert backends.search_backend(CUDA, 9000, lambda name: name != "triton") == "mmcv"
    assert backends.search_backend(CUDA, 9000, lambda name: name == "torch") == "numba"


def test_a_backend_is_tried_on_a_known_answer(monkeypatch):
    assert backends.failure.__wrapped__("torch", CPU) == ""
    monkeypatch.setattr(with_torch, "search", lambda *_: torch.zeros(1, 16))
    with pytest.warns(UserWarning, match="wrong result"):
        assert backends.failure.__wrapped__("torch", CPU)


@pytest.mark.parametrize(
    ("setting", "words"), [("fast", "must be auto"), ("mmcv", "not installed")]
)
def test_a_backend_that_cannot_serve_is_named(monkeypatch, setting, words):
    monkeypatch.setenv(backends.SETTING, setting)
    monkeypatch.setattr(backends, "has_mmcv_cuda", lambda: False)
    with pytest.raises(ValueError, match=f"POINTDET_BACKEND .*{words}"):
        backends.sampling_backend(CUDA)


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


def test_mmcvs_kernels_start_on_their_tensors_gpu(monkeypatch):
    current, seen = [], []

    @contextmanager
    def on_its_gpu(tensor):
        current.append(tensor.device)
        yield
        current.pop()

    class Extension:
        def __getattr__(self, name):
            return lambda *_, **__: seen.append(list(current))

    monkeypatch.setattr(with_mmcv, "on_its_gpu", on_its_gpu)
    monkeypatch.setattr(with_mmcv, "_extension", Extension)
    xyz = cloud("uniform", 9)
    with_mmcv.farthest_point_sample(xyz, [0, 9], [2])
    for radii in ((), (1.0, 0.0)):
        with_mmcv.search(xyz, [0, 9], xyz, [0, 9], 2, *radii)
    assert seen == [[CPU]] * 3


def test_mmcvs_dense_kernels_serve_packed_scenes(monkeypatch):
    k, is_real = 8, torch.cuda.is_available() and backends.has_mmcv_cuda()
    if not is_real:
        monkeypatch.setattr(with_mmcv, "_extension", lambda: MMCV_ON_CPU)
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
    assert not with_mmcv.can_search(xyz, offsets, queries, query_offsets, 100)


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
    amd = triton.compile(source, GPUTarget("hip", "gfx90a", 64), options)
    print(len(amd.asm["hsaco"]) > 0, amd.metadata.num_warps * 64 <= 1024)
"""


def test_the_triton_kernels_compile_for_ampere_hopper_and_amd(tmp_path):
    pytest.importorskip("triton", minversion="3.3")
    settings = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    result = subprocess.run(
        [sys.executable, "-c", COMPILE], env=settings, capture_output=True, text=True
    )
    assert result.stdout.split() == ["True"] * 32, result.stderr
