import shutil

from camus.folders import temporary_folder


def test_only_folders_without_a_living_owner_are_removed(tmp_path):
    with temporary_folder(tmp_path) as in_use:
        shutil.copytree(in_use, f"{in_use}-abandoned")
        (own := in_use.with_name(f"{in_use.name}-own")).mkdir()
        elsewhere = shutil.copytree(in_use, tmp_path / "camus-otherhost-1")
        with temporary_folder(tmp_path) as new:
            assert set(tmp_path.iterdir()) == {in_use, own, elsewhere, new}
    assert set(tmp_path.iterdir()) == {own, elsewhere}
