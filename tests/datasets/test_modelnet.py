import numpy as np
import pytest

from pointdet_plugin.datasets import ModelNetDataset

from ..helpers import write_modelnet


@pytest.mark.parametrize("form", ["text", "hdf5"])
@pytest.mark.parametrize("use_normals", [True, False])
def test_reads_both_forms(tmp_path, form, use_normals):
    points, labels = write_modelnet(tmp_path, form)
    dataset = ModelNetDataset(tmp_path, "test", use_normals)
    assert dataset.metainfo["classes"] == ("bed", "night_stand", "kind2")
    assert [dataset[n]["gt_label"] for n in range(4)] == labels
    expected = points[2, :1024]
    expected[:, :3] -= expected[:, :3].mean(0)
    expected[:, :3] /= np.linalg.norm(expected[:, :3], axis=1).max()
    np.testing.assert_allclose(
        dataset[2]["points"].tensor, expected[:, : 3 + 3 * use_normals], atol=1e-5
    )


def test_files_saved_on_windows_read_the_same(tmp_path):
    write_modelnet(tmp_path, "text")
    clean = ModelNetDataset(tmp_path, "train")[0]["points"].tensor
    for path in tmp_path.rglob("*.txt"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert ModelNetDataset(tmp_path, "train")[0]["points"].tensor.equal(clean)


@pytest.mark.filterwarnings("ignore:loadtxt")
@pytest.mark.parametrize(
    "content",
    [
        "",
        "1,2,3\n",
        "1,2,3,4,5,6\n1,2\n",
        "1,2,3,4,5,nan\n",
        "x,y,z\n",
        "1,2,3,4,5,6\n#N/A,2,3,4,5,6\n",
    ],
)
def test_a_bad_file_is_named(tmp_path, content):
    write_modelnet(tmp_path, "text")
    (tmp_path / "bed" / "bed_0001.txt").write_text(content)
    with pytest.raises(ValueError, match=r"bed_0001\.txt"):
        ModelNetDataset(tmp_path, "train")[1]


def test_a_wrong_folder_is_named(tmp_path):
    with pytest.raises(
        FileNotFoundError, match=r"neither modelnet40_train\.txt nor train_files\.txt"
    ):
        ModelNetDataset(tmp_path, "train")
