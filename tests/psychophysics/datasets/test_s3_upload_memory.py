import pytest

from tachisto.environment import build_storage_settings


def test_large_s3_file_is_spooled_to_disk(tmp_path):
    s3 = pytest.importorskip("storages.backends.s3")
    backend = s3.S3Storage(**build_storage_settings("bucket", tmp_path)["OPTIONS"])
    # This is `SpooledTemporaryFile`'s `max_size`, for which 0 means no limit.
    assert 0 < backend.max_memory_size <= 64 * 2**20
