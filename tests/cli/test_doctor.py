import subprocess
import sys

import pytest

from pointdet_plugin.cli import main
from pointdet_plugin.cli.doctor import installed_versions, version_problems


def test_a_sound_install(capsys):
    main(["doctor"])
    printed = capsys.readouterr().out
    assert all(words in printed for words in ("mmdet3d ", "search by numba", "No problems"))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"numpy": "2.1.0"}, "pip install 'numpy>=1.22,<2'"),
        ({"setuptools": "82.0"}, "pip install 'setuptools<81'"),
        ({"mmcv": "2.1.0", "mmcv-lite": "2.1.0"}, "uninstall both"),
        ({"mmcv": None, "mmcv-lite": None}, "pip install mmcv-lite"),
    ],
)
def test_each_fault_comes_with_its_remedy(change, words):
    versions = {name: value for name, value in (installed_versions() | change).items() if value}
    (fault,) = version_problems(versions)
    assert words in fault


def test_it_runs_where_the_plugin_cannot_be_imported(tmp_path):
    (tmp_path / "torch.py").write_text("raise ImportError('libGL.so.1: cannot open shared object')")
    command = [sys.executable, "-c", "from pointdet_plugin.cli import main; main()", "doctor"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, "apt-get install libgl1" in result.stderr) == (1, True)
