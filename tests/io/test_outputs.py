"""The rule for what may be overwritten. ../cli/test_overwriting.py checks that commands keep it."""

import shutil

import pytest

from pointdet_plugin.io.outputs import RECORD, OutputFolder


def write(folder, source, text="ours", **settings):
    with OutputFolder(folder, **settings).write("a.txt", source) as path:
        path.write_text(text)
    return (folder / "a.txt").read_text()


def test_only_our_unedited_output_for_the_same_input_is_replaced(tmp_path):
    write(tmp_path, tmp_path / "a.ply")
    assert write(tmp_path, tmp_path / "a.ply", "newer") == "newer"
    with pytest.raises(FileExistsError, match="made from another input"):
        write(tmp_path, tmp_path / "b" / "a.ply")
    (tmp_path / "a.txt").write_text("edited")
    with pytest.raises(FileExistsError, match="was edited"):
        write(tmp_path, tmp_path / "a.ply")
    assert write(tmp_path, tmp_path / "a.ply", overwrite=True) == "ours"
    with pytest.raises(FileExistsError, match="the input itself"):
        write(tmp_path, tmp_path / "a.txt", overwrite=True)


def test_a_folder_moves_with_or_without_its_input(tmp_path):
    write(tmp_path / "old" / "out", tmp_path / "old" / "a.ply")
    shutil.copytree(tmp_path / "old", tmp_path / "new")
    assert write(tmp_path / "new" / "out", tmp_path / "new" / "a.ply", "both") == "both"
    shutil.move(tmp_path / "old" / "out", tmp_path / "alone")
    assert write(tmp_path / "alone", tmp_path / "old" / "a.ply", "alone") == "alone"
    assert tmp_path.name not in (tmp_path / "alone" / RECORD).read_text()


def test_what_another_process_writes_meanwhile_is_known(tmp_path):
    write(tmp_path, tmp_path / "a.ply")
    (first := OutputFolder(tmp_path)).check("a.txt", tmp_path / "a.ply")
    write(tmp_path, tmp_path / "a.ply", "from another rank")
    first.check("a.txt", tmp_path / "a.ply")
