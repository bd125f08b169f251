"""A file or folder is written whole or not at all."""

import pytest

from cortally.base.atomic import drafted, replace_together


def test_a_failed_block_leaves_the_old_file_and_no_draft(tmp_path):
    (tmp_path / "file").write_text("old")

    def write_half():
        with drafted(tmp_path / "file", durable=True) as draft:
            draft.write_text("ne")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "old"}


def test_a_folder_takes_nothing_from_the_draft_of_a_killed_process(tmp_path):
    (tmp_path / "draft").mkdir()
    (tmp_path / "draft/stale").touch()
    with drafted(tmp_path / "folder", draft=tmp_path / "draft") as draft:
        draft.mkdir()
        (draft / "new").touch()
        assert not (tmp_path / "folder").exists()
    assert sorted(tmp_path.rglob("*")) == [tmp_path / "folder", tmp_path / "folder/new"]


@pytest.mark.parametrize("step", [1, -1])
def test_no_file_is_replaced_unless_all_can_be_written(tmp_path, step):
    (tmp_path / "file").write_text("old")
    paths = [tmp_path / "file", tmp_path / "file/below"][::step]
    with pytest.raises(FileExistsError):
        replace_together(dict.fromkeys(paths, b"new"))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "old"}
