"""What `create-data` makes of untidy folders, wrong conventions, more scans and interruptions."""

import shutil
import unicodedata

import numpy as np
import pytest

from pointdet_plugin.cli import main
from pointdet_plugin.preparation import custom as custom_data
from pointdet_plugin.preparation import votenet as votenet_data
from pointdet_plugin.preparation.custom import create_custom_data
from pointdet_plugin.preparation.votenet import create_votenet_data
from pointdet_plugin.synthesis import generate_room

from ..released.archive import unpack_format_1
from ..scans import write_cloud, write_json_labels, write_text_labels, yard


def write_scans(folder, seeds, change=lambda xyz, boxes: (xyz, boxes), names=None):
    for seed in seeds:
        xyz, _, boxes, usual = yard(seed)
        xyz, boxes = change(xyz[::8], boxes)
        write_cloud(folder / f"yard{seed}.ply", xyz, None)
        write_text_labels(folder / f"yard{seed}.txt", boxes, names or usual)
    return folder


def test_spellings_of_a_name_are_one_class(tmp_path):
    names = ["Tür a", "Tür a", unicodedata.normalize("NFD", "Tür a"), "tür  A"]
    write_json_labels(write_scans(tmp_path, [0]) / "yard0.json", yard(0)[2], names)
    (tmp_path / "yard0.txt").unlink()
    report = create_custom_data(tmp_path, tmp_path / "set")
    assert report.class_counts["train"] == {"Tür a": 4}
    assert "are one class, 'Tür a'" in report.notes[0]


def test_labels_with_a_capital_suffix_are_found_and_those_with_no_scan_named(tmp_path):
    scans = write_scans(tmp_path / "scans", range(3))
    (scans / "yard0.txt").rename(scans / "yard0.TXT")
    (scans / "yard2.ply").unlink()
    write_json_labels(scans / "labels" / "lost.JSON", *yard(0)[2:])
    report = create_custom_data(scans, tmp_path / "set", val_share=0)
    assert report.scans["train"] == ["yard0.ply", "yard1.ply"]
    assert report.notes[0] == "Label files with no scan: lost.JSON, yard2.txt"


def in_millimetres(xyz, boxes):
    return xyz * 1000, boxes * ([1000] * 6 + [1])


def y_up(xyz, boxes):
    return xyz[:, [0, 2, 1]] * (1, 1, -1), boxes[:, [0, 2, 1, 3, 5, 4, 6]] * (1, 1, -1, 1, 1, 1, 1)


def centred_on_the_bottom(xyz, boxes):
    return xyz, boxes * (1, 1, 0, 1, 1, 1, 1)


@pytest.mark.parametrize(
    ("change", "words", "options"),
    [
        (in_millimetres, "try --units mm", ["--units", "m"]),
        (y_up, "try --up=y", ["--up", "z"]),
        (centred_on_the_bottom, "centred on their bottom face", None),
    ],
)
def test_another_convention_is_refused(tmp_path, change, words, options):
    scans = write_scans(tmp_path / "scans", range(2), change)
    command = ["create-data", "custom", str(scans), "--out", str(tmp_path / "set")]
    with pytest.raises(SystemExit, match=words):
        main(command)
    assert not list(tmp_path.glob("set/*"))
    if options:  # the user's word wins
        main([*command, *options])


def test_a_scan_whose_boxes_all_miss_is_refused(tmp_path):
    write_scans(tmp_path, range(2))
    write_scans(tmp_path, [2], lambda xyz, boxes: (xyz + 20, boxes))
    with pytest.raises(ValueError, match=r"no box of yard2\.ply holds a point"):
        create_custom_data(tmp_path, tmp_path / "set")


def test_files_in_two_angle_units_are_refused(tmp_path):
    for seed in range(2):
        write_cloud(tmp_path / f"{seed}.ply", *yard(seed)[:2])
        write_json_labels(tmp_path / f"{seed}.json", *yard(0)[2:], degrees=seed == 0)
    with pytest.raises(ValueError, match=r"degrees in .*0\.json, but like radians in .*1\.json"):
        create_custom_data(tmp_path, tmp_path / "set")


def assert_kept(before, after):
    assert all(set(before[split]) <= set(after[split]) for split in before)


def test_a_scan_keeps_its_split_by_its_name(tmp_path):
    before, after = (
        create_custom_data(write_scans(tmp_path / f"{n}", range(n)), tmp_path / f"{n}/set").scans
        for n in (14, 16)
    )
    assert 1 < len(before["val"]) < 7
    assert_kept(before, after)


def test_a_scan_that_trained_for_its_rare_class_stays_in_training(tmp_path):
    scans = write_scans(tmp_path / "scans", range(8))
    held_out = create_custom_data(scans, tmp_path / "trial" / "set").scans["val"][0]
    write_scans(scans, [int(held_out[4])], names=["rare"] * 4)
    before = create_custom_data(scans, tmp_path / "first").scans
    assert held_out in before["train"]
    write_scans(scans, range(8, 12), names=["rare"] * 4)
    assert_kept(before, create_custom_data(scans, tmp_path / "second").scans)


def test_the_split_of_an_earlier_releases_data_set_is_kept(tmp_path):
    scans = write_scans(unpack_format_1(tmp_path) / "scans", range(12))
    before = {"train": [f"yard{seed}.ply" for seed in (0, 1, 3, 4)], "val": ["yard2.ply"]}
    assert_kept(before, create_custom_data(scans, tmp_path / "more").scans)


def interrupt_second_scan(monkeypatch, module):
    write = module.write_scan

    def interrupt(*_):
        monkeypatch.setattr(module, "write_scan", write)
        raise KeyboardInterrupt

    def write_first(*arguments):
        monkeypatch.setattr(module, "write_scan", interrupt)
        return write(*arguments)

    monkeypatch.setattr(module, "write_scan", write_first)


def test_an_interrupted_run_leaves_nothing(tmp_path, monkeypatch):
    interrupt_second_scan(monkeypatch, custom_data)
    with pytest.raises(KeyboardInterrupt):
        create_custom_data(write_scans(tmp_path / "scans", range(2)), tmp_path / "set")
    assert not list(tmp_path.glob("set/*"))


def test_a_rerun_removes_our_strays_and_nothing_else(tmp_path):
    out = unpack_format_1(tmp_path) / "set"
    for path in [out / "config.py", *out.glob("*.pkl")]:  # as an earlier release left it on Ctrl-C
        path.unlink()
    shutil.copytree(out / "points", out / ".pointdet-staging-killed")
    (out / "points" / "0001_my_scan.bin").write_text("mine")
    create_custom_data(write_scans(tmp_path / "scans", [7]), out)
    assert sorted(path.name for path in out.rglob("*.bin")) == [
        "0000_yard7_ply.bin",
        "0001_my_scan.bin",
    ]


def test_a_users_info_file_is_kept(tmp_path):
    (tmp_path / "infos_val.pkl").write_text("mine")
    with pytest.raises(FileExistsError, match=r"infos_val\.pkl"):
        create_custom_data(write_scans(tmp_path / "scans", [0]), tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["infos_val.pkl", "scans"]
    assert (tmp_path / "infos_val.pkl").read_text() == "mine"


def test_votenet_data_leaves_no_strays_and_keeps_a_users_points(tmp_path, monkeypatch):
    points, out = generate_room(0, 500).points, tmp_path / "out"
    for name in ("000001", "000002"):
        np.savez(tmp_path / f"{name}_pc.npz", pc=points)
        np.save(tmp_path / f"{name}_bbox.npy", np.zeros((0, 8)))
    interrupt_second_scan(monkeypatch, votenet_data)
    with pytest.raises(KeyboardInterrupt):
        create_votenet_data([tmp_path], out)
    assert not list(out.glob("*"))
    (out / "points").mkdir()
    (out / "points" / "000001.bin").write_text("mine")
    with pytest.raises(FileExistsError, match=r"000001\.bin"):
        create_votenet_data([tmp_path], out)
    assert (out / "points" / "000001.bin").read_text() == "mine"
    points.astype("f4").tofile(out / "points" / "000001.bin")  # as an earlier release left it
    assert create_votenet_data([tmp_path], out).scans["val"] == ["000001", "000002"]
