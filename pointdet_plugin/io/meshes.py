"""Meshes, as points that are spread evenly over their faces, with the colour there."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .cloud import RawCloud, check_limit
from .colors import GREY

MESH_SUFFIXES = (".obj", ".stl", ".glb", ".gltf")
MAX_BYTES = 2_000_000_000
MIN_SAMPLES, MAX_SAMPLES = 50_000, 10_000_000
MAX_SPARSE_SHARE = 0.1  # of the area, in faces whose corners are too far apart to stand for them


def _spacing(height: float) -> float:
    """Between samples, given a scene's least extent: 3 cm at most, if that could be in metres."""
    return min(height / 100, 0.03) if height < 30 else height / 200


def _colors(mesh: Any, faces: np.ndarray, weights: np.ndarray) -> np.ndarray | None:
    """(N, 3) bytes at these barycentric weights of these faces."""

    def blend(values: np.ndarray) -> np.ndarray:
        return np.einsum("nk,nkc->nc", weights, np.asarray(values)[mesh.faces[faces]])

    visual = mesh.visual
    if visual.kind == "vertex":
        return blend(visual.vertex_colors[:, :3]).round()
    if visual.kind == "face":
        return visual.face_colors[faces, :3]
    if visual.kind != "texture":
        return None
    material = visual.material
    has_image = any(getattr(material, name, None) for name in ("image", "baseColorTexture"))
    if has_image and visual.uv is not None:
        return material.to_color(blend(visual.uv))[:, :3]
    if "color" in visual.vertex_attributes:  # glTF's vertex colours, beside a material
        from trimesh.visual.color import to_rgba

        return blend(to_rgba(visual.vertex_attributes["color"])[:, :3]).round()
    return np.tile(material.main_color[:3], (len(faces), 1))


def _sample(mesh: Any, areas: np.ndarray, count: int, rng: np.random.Generator) -> RawCloud:
    faces = np.repeat(np.arange(len(areas)), rng.multinomial(count, areas / areas.sum()))
    weights = rng.dirichlet((1, 1, 1), count)
    xyz = np.einsum("nk,nkc->nc", weights, np.asarray(mesh.vertices)[mesh.faces[faces]])
    return RawCloud(xyz, _colors(mesh, faces, weights))


def _vertices(part: Any, rows: np.ndarray) -> RawCloud:
    is_colored = part.visual.kind == "vertex" and len(part.visual.vertex_colors)
    colors = part.visual.vertex_colors[rows, :3] if is_colored else None
    return RawCloud(np.asarray(part.vertices)[rows], colors)


def _joined(clouds: Sequence[RawCloud]) -> RawCloud:
    xyz = np.concatenate([np.zeros((0, 3)), *(cloud.xyz for cloud in clouds)])
    if all(cloud.rgb is None for cloud in clouds):
        return RawCloud(xyz, None)
    colors = [np.full(one.xyz.shape, GREY) if one.rgb is None else one.rgb for one in clouds]
    return RawCloud(xyz, np.concatenate(colors, dtype=np.uint8, casting="unsafe"))


def sample_surface(parts: Sequence[Any], even_if_dense: bool = False) -> RawCloud | None:
    """Points on trimesh's meshes, and their loose vertices. None if the vertices would do."""
    meshes = [part for part in parts if len(getattr(part, "faces", ()))]
    if any(mesh.faces.min() < 0 or mesh.faces.max() >= len(mesh.vertices) for mesh in meshes):
        raise ValueError("a face names a vertex that it does not have")
    with np.errstate(invalid="ignore"):
        areas = [np.nan_to_num(mesh.area_faces, posinf=0) for mesh in meshes]
    total = sum(float(one.sum()) for one in areas)
    if total == 0:
        return None
    corners = np.concatenate([np.asarray(part.vertices) for part in parts])
    extent = np.ptp(corners[np.isfinite(corners).all(axis=1)], axis=0)
    share = _spacing(max(extent.min(), extent.max() / 100)) ** 2  # of the area, for each sample
    sparse = sum(float(one[one > 2 * share].sum()) for one in areas)
    if sparse <= MAX_SPARSE_SHARE * total and not even_if_dense:
        return None

    rng, count = np.random.default_rng(0), int(np.clip(total / share, MIN_SAMPLES, MAX_SAMPLES))
    counts = rng.multinomial(count, [float(one.sum()) / total for one in areas])
    clouds = [_sample(*one, rng) for one in zip(meshes, areas, counts, strict=True) if one[2]]
    for part in parts:
        loose = np.ones(len(part.vertices), bool)
        loose[getattr(part, "faces", [])] = False
        clouds += [_vertices(part, loose)] if loose.any() else []
    return _joined(clouds)


def read_mesh(path: Path, _: Sequence[str] | None) -> RawCloud:
    """These formats do not keep one list of vertices, so the samples are the cloud's rows."""
    import trimesh

    if path.stat().st_size > MAX_BYTES:
        raise ValueError(
            f"the limit for a mesh is {MAX_BYTES // 10**9} GB: split it or simplify it"
        )
    scene = trimesh.load_scene(path, process=False)
    placed: list[Any] = [scene.graph[node] for node in scene.graph.nodes_geometry]
    kinds = trimesh.Trimesh | trimesh.PointCloud  # and not lines
    placed = [
        (pose, part) for pose, name in placed if isinstance(part := scene.geometry[name], kinds)
    ]
    check_limit(sum(len(part.vertices) for _, part in placed))  # one part may be placed many times
    parts = [
        part if (pose == np.eye(4)).all() else part.copy().apply_transform(pose)
        for pose, part in placed
    ]
    is_textured = any(part.visual.kind in ("texture", "face") for part in parts)
    cloud = sample_surface(parts, even_if_dense=is_textured)
    cloud = cloud or _joined([_vertices(part, np.arange(len(part.vertices))) for part in parts])
    if len(cloud.xyz) and not cloud.xyz.any():
        raise ValueError(
            "its vertices are all zero. If it is compressed with Draco, export it without"
        )
    return cloud._replace(units="m", up="y") if path.suffix.lower().startswith(".gl") else cloud
