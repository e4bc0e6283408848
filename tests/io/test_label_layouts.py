"""Label files as people and other programs write them."""

import json

import numpy as np
import pytest

from pointdet_plugin.io import read_labels

from ..scans import write_json_labels

ROW = "1 2 3.5 4 5 6 0.5"


def read(folder, text, name="a.txt", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    boxes, names = read_labels(folder / name)
    return boxes.round(4).tolist(), names


@pytest.mark.parametrize(
    ("text", "yaw", "name"),
    [
        ("x y z dz dx dy yaw class\n1 2 3.5 6 4 5 0.5 office chair", 0.5, "office chair"),
        ("id x y z dx dy dz class\n7 1 2 3.5 4 5 6 bed", 0, "bed"),
        (f"# class cx cy cz length width height heading\noffice chair {ROW}", 0.5, "office chair"),
        (f"x y z dx dy dz yaw class score\n{ROW} bed 0.91", 0.5, "bed"),
        ("X [m],Y [m],Z [m],L,W,H,Yaw (deg),Label\n1,2,3.5,4,5,6,2,bed", 0.0349, "bed"),
        (",x,y,z,dx,dy,dz,yaw,class,note\n0,1,2,3.5,4,5,6,0.5,bed,", 0.5, "bed"),
        (f"x y z dx dy dz 角度 class\n{ROW} bed", 0.5, "bed"),
        (f"{ROW} bed # note", 0.5, "bed"),
        (f'{ROW} "pipe 0.5 # b" # note', 0.5, "pipe 0.5 # b"),
        (f"Station 1 2 3\n{ROW} bed", 0.5, "bed"),
        (f"{ROW} shelf #2", 0.5, "shelf #2"),
    ],
)
def test_the_columns_are_found(tmp_path, text, yaw, name):
    assert read(tmp_path, text) == ([[1, 2, 3.5, 4, 5, 6, yaw]], [name])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"{ROW} bed\n{ROW} bed 0.91", "line 2 has a number beside its class"),
        (f"{ROW} bed 0.91".replace(" ", ","), "line 1 is not"),
        (f"{ROW} 0.91", "line 1 has a fraction"),
        (f"{ROW} bed\n#REF! 2 3 4 5 6 0 bed", "line 2 is not"),
        (f"#REF! 2 3 4 5 6 0 bed\n{ROW} bed", "line 1 is not"),
        (f"{ROW} #N/A", "line 1 has a spreadsheet error"),
        ("1.2m 0.4m 0.4m 1m 1m 1m 0 bed", "line 1 is not"),
        (f"1.2m 0.4m 0.4m 1m 1m 1m 0 bed\n{ROW} bed", "line 1 is not"),
        (f"id x y z dx dy dz spin class\n7 {ROW} bed", "its header .* does not name yaw"),
        (f"{ROW} bed\n" * 100_000, "100,000 boxes, and the limit"),
    ],
    ids=lambda value: value[:50],
)
def test_a_doubtful_row_is_named(tmp_path, text, words):
    with pytest.raises(ValueError, match=rf"a\.txt cannot be read: .*{words}"):
        read(tmp_path, text)


def test_encodings(tmp_path):
    assert read(tmp_path, f"{ROW} Tür", encoding="utf-16")[1] == ["Tür"]
    with pytest.raises(ValueError, match="line 1 is not UTF-8 text"):
        read(tmp_path, f"{ROW} Tür", encoding="cp1252")


@pytest.mark.parametrize("text", ['[{"name": "bed"}]', '{"objects": [[1, 2, 3]]}'])
def test_other_json_is_told_the_forms_that_we_read(tmp_path, text):
    with pytest.raises(ValueError, match=r'\{"objects": .* or a \.txt file'):
        read(tmp_path, text, "a.json")


def test_too_many_boxes_in_json(tmp_path):
    one = json.loads(write_json_labels(tmp_path / "a.json", np.ones((1, 7)), ["a"]).read_text())
    with pytest.raises(ValueError, match="100,000 boxes, and the limit"):
        read(tmp_path, json.dumps({"objects": one["objects"] * 100_000}), "a.json")


@pytest.mark.parametrize("angles", [(-3, 2, 0), (-1.57, 0, 0.5)])
def test_small_round_angles_are_ambiguous(tmp_path, angles):
    boxes = np.column_stack([np.ones((3, 6)), angles])
    path = write_json_labels(tmp_path / "a.json", boxes, "abc", degrees=False)
    with pytest.raises(ValueError, match="degrees or radians: say which, with --angles"):
        read_labels(path)
    assert read_labels(path, angles="degrees").boxes[:, 6] == pytest.approx(np.radians(angles))
