import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
import torch

from pointdet_plugin import ops
from pointdet_plugin.ops.backends import SETTING

from . import twins
from .samples import CLOUDS, cloud

pytestmark = pytest.mark.usefixtures("two_threads")

SIZES = [1, 5, 33, 1500]


@pytest.fixture(params=["numba", "torch", "triton"])
def device(request, monkeypatch):
    """Each backend, on a GPU if there is one. Otherwise Triton's interpreter serves."""
    monkeypatch.setenv(SETTING, request.param)
    on_gpu = torch.cuda.is_available() and request.param != "numba"
    if request.param == "triton":
        pytest.importorskip("triton")
    if request.param == "triton" and not on_gpu:  # the interpreter's time goes by the block
        from pointdet_plugin.ops.cuda import with_triton

        monkeypatch.setitem(with_triton.SAMPLE, "block", 1024)
        monkeypatch.setitem(with_triton.SEARCH, "block", 1024)
        monkeypatch.setitem(with_triton.SEARCH, "query_block", 128)
    return "cuda" if on_gpu else "cpu"


@pytest.mark.parametrize("kind", CLOUDS)
@pytest.mark.parametrize("size", SIZES)
class TestAgainstTwins:
    def test_farthest_point_sample(self, kind, size, device):
        xyz = cloud(kind, size)
        count = min(300, size + 3)
        picks = ops.farthest_point_sample(xyz.to(device), count)
        assert torch.equal(picks.cpu(), twins.farthest_point_sample(xyz, count))

    @pytest.mark.parametrize("k", [1, 16, 700])
    def test_knn(self, kind, size, k, device):
        xyz = cloud(kind, size)
        queries = torch.cat([xyz[:100], cloud(kind, 100, seed=1), cloud("uniform", 20) - 3])
        found = ops.knn(xyz.to(device), queries.to(device), k)
        assert torch.equal(found.cpu(), twins.knn(xyz, queries, k))

    @pytest.mark.parametrize(("radius", "k"), [(0.25, 64), (0.5, 3), (9.0, 16)])
    def test_ball_query(self, kind, size, radius, k, device):
        xyz = cloud(kind, size)
        queries = torch.cat([xyz[:100], cloud(kind, 100, seed=1), cloud("uniform", 20) - 3])
        found = ops.ball_query(xyz.to(device), queries.to(device), radius, k)
        assert torch.equal(found.cpu(), twins.ball_query(xyz, queries, radius, k))


def test_padding_rules(device):
    xyz = torch.tensor([[0.0, 0, 0], [3, 0, 0], [1, 0, 0]], device=device)
    assert ops.farthest_point_sample(xyz, 5).tolist() == [0, 1, 2, 0, 0]
    assert ops.knn(xyz, xyz[1:2], 5).tolist() == [[1, 2, 0, 0, 0]]
    assert ops.ball_query(xyz, xyz[1:2], 3.0, 4).tolist() == [[1, 2, 1, 1]]  # 3 is not under 3
    assert ops.ball_query(xyz, xyz[:1], 4.0, 3, min_radius=2.0).tolist() == [[0, 1, 0]]
    assert ops.ball_query(xyz, xyz[1:2] + 9, 1.0, 2).tolist() == [[0, 0]]


def test_dense_batches_index_within_each_scene(device):
    xyz = torch.stack([cloud("lattice", 3000, seed) for seed in range(3)])
    queries = xyz[:, ::20]
    there = xyz.to(device), queries.to(device)
    picks, near = ops.farthest_point_sample(there[0], 50).cpu(), ops.knn(*there, 16).cpu()
    balls = ops.ball_query(*there, 0.3, 16).cpu()
    assert picks.dtype == near.dtype == balls.dtype == torch.int64
    for scene in range(3):
        assert torch.equal(picks[scene], twins.farthest_point_sample(xyz[scene], 50))
        assert torch.equal(near[scene], twins.knn(xyz[scene], queries[scene], 16))
        assert torch.equal(balls[scene], twins.ball_query(xyz[scene], queries[scene], 0.3, 16))
        assert torch.equal(ops.gather_points(xyz, near)[scene], xyz[scene][near[scene]])


@pytest.mark.parametrize("form", [list, torch.tensor])
def test_packed_batches_index_the_packed_rows(form, device):
    xyz, queries = cloud("uniform", 900), cloud("uniform", 60, seed=1)
    offsets, query_offsets = [0, 500, 500, 503, 900], [0, 20, 20, 45, 60]
    there = xyz.to(device), queries.to(device)
    picks = ops.farthest_point_sample(there[0], [20, 0, 25, 15], form(offsets)).cpu()
    near = ops.knn(*there, 8, form(offsets), form(query_offsets)).cpu()
    balls = ops.ball_query(*there, 0.3, 8, form(offsets), form(query_offsets)).cpu()
    for (start, stop), rows in zip(pairwise(offsets), pairwise(query_offsets), strict=True):
        if stop > start:
            scene, part = xyz[start:stop], slice(*rows)
            count = rows[1] - rows[0]
            assert torch.equal(picks[part] - start, twins.farthest_point_sample(scene, count))
            assert torch.equal(near[part] - start, twins.knn(scene, queries[part], 8))
            assert torch.equal(balls[part] - start, twins.ball_query(scene, queries[part], 0.3, 8))


def test_asking_for_nothing_gives_empty_results(device):
    xyz = cloud("uniform", 10)[None].to(device)
    assert ops.farthest_point_sample(xyz, 0).shape == (1, 0)
    assert ops.knn(xyz, xyz[:, :0], 4).shape == (1, 0, 4)
    assert ops.ball_query(xyz[:0], xyz[:0], 1.0, 4).shape == (0, 10, 4)


@pytest.mark.parametrize("device", ["torch", "triton"], indirect=True)
def test_unchecked_nan_still_gives_valid_rows(device):
    xyz = cloud("uniform", 50).to(device)
    xyz[::7] = -torch.nan
    found = search_all(xyz[None], count=20)
    assert 0 <= found.min() <= found.max() < 50


def test_distances_are_float32_for_any_input():
    xyz = cloud("uniform", 500).bfloat16().float()
    expected = twins.knn(xyz, xyz, 8)
    with torch.autocast("cpu", torch.bfloat16):
        assert torch.equal(ops.knn(xyz, xyz, 8), expected)
    for other in (xyz.double(), xyz.bfloat16(), xyz.T.contiguous().T.requires_grad_()):
        assert torch.equal(ops.knn(other, other, 8), expected)


XYZ = cloud("uniform", 10)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ops.farthest_point_sample(XYZ[:, :2], 2), "xyz must have shape"),
        (lambda: ops.farthest_point_sample(XYZ[:0], 2), "scene 0 of xyz has no points"),
        (lambda: ops.farthest_point_sample(XYZ, -1), "must not be negative"),
        (lambda: ops.farthest_point_sample(XYZ / 0, 2), "xyz holds NaN or infinity"),
        (lambda: ops.farthest_point_sample(XYZ, 2, [4, 10]), "offsets must rise from 0 to 10"),
        (lambda: ops.farthest_point_sample(XYZ, 2, [0, 11, 10]), "offsets must rise"),
        (lambda: ops.farthest_point_sample(XYZ, 2, [0.0, 10.0]), "integers"),
        (lambda: ops.farthest_point_sample(XYZ, [2], [0, 4, 10]), "2 scenes"),
        (lambda: ops.farthest_point_sample(XYZ[None], [2]), "dense batch takes one count"),
        (lambda: ops.knn(XYZ, XYZ * torch.nan, 2), "queries holds NaN"),
        (lambda: ops.knn(XYZ, XYZ, 0), "k must be at least 1"),
        (lambda: ops.knn(XYZ[None], XYZ, 2), "same scenes"),
        (lambda: ops.knn(XYZ, XYZ, 2, [0, 10]), "both offsets and query_offsets"),
        (lambda: ops.ball_query(XYZ, XYZ, -1.0, 2), "radius must be positive"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def search_all(xyz, count=400):
    centres = ops.gather_points(xyz, ops.farthest_point_sample(xyz, count))
    return torch.cat([ops.knn(xyz, centres, 16), ops.ball_query(xyz, centres, 0.3, 16)], dim=-1)


def test_ops_compile_into_one_graph():
    compiled = torch.compile(search_all, fullgraph=True, backend="aot_eager")
    for size in (500, 700):  # the second size makes the shapes symbolic
        xyz = cloud("uniform", 2 * size).view(2, size, 3)
        assert torch.equal(compiled(xyz), search_all(xyz))


def test_other_devices_get_results_on_that_device():
    found = search_all(torch.empty(2, 500, 3, device="meta"))
    assert (found.device.type, found.shape) == ("meta", (2, 400, 32))


def test_threads_may_call_at_once():
    clouds = [cloud("uniform", 20000, seed)[None] for seed in range(6)]
    with ThreadPoolExecutor(3) as pool:
        for xyz, found in zip(clouds, pool.map(search_all, clouds), strict=True):
            assert torch.equal(found, search_all(xyz))


def test_forked_data_workers_may_call_after_their_parent():
    clouds = [cloud("uniform", 20000, seed)[None] for seed in range(2)]
    expected = [search_all(xyz) for xyz in clouds]
    loader = torch.utils.data.DataLoader(
        clouds,
        batch_size=None,
        collate_fn=search_all,
        num_workers=1,
        timeout=60,
        multiprocessing_context=multiprocessing.get_context("fork"),
    )
    assert all(torch.equal(*pair) for pair in zip(loader, expected, strict=True))
