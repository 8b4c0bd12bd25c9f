"""`import_coco --download`, against a server on loopback that is laid out like COCO's."""

import json
import threading
from hashlib import md5, sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from psychophysics.datasets import fetching
from psychophysics.models import Photo
from tests.psychophysics.datasets.sources import (
    encode_image,
    get_red_mask,
    is_nothing_imported,
    make_coco,
    make_scene,
    make_zip,
)

pytestmark = pytest.mark.django_db
ARCHIVE = "/annotations/annotations_trainval2017.zip"
PHOTO_CATEGORIES = ["cup", "cup", "cup", "dog", "person"]


class CocoMirrorHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        range_header = self.headers.get("Range") if server.ranges else None
        start = int(range_header[6:-1]) if range_header else 0
        server.requests.append((self.path, start))
        if (data := server.files.get(self.path)) is None:
            return self.send_error(404)
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(data) - start)
        self.send_header("ETag", f'"{md5(data).hexdigest()}"')
        self.end_headers()
        faults = server.faults.get(self.path)
        self.wfile.write(faults.pop()(data[start:]) if faults else data[start:])

    def version_string(self):
        return "AmazonS3"

    def log_message(self, *arguments):
        pass


def truncate_body(data):
    return data[:50]


def flip_a_bit(data):
    return data[:-30] + bytes([data[-30] ^ 1]) + data[-29:]


@pytest.fixture
def server(settings, tmp_path, monkeypatch):
    settings.HOME = tmp_path
    monkeypatch.setattr(fetching, "RETRY_DELAYS_S", (0, 0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    coco_document = make_coco([f"{index}.jpg" for index in range(len(PHOTO_CATEGORIES))])
    coco_document["categories"] = [{"id": name, "name": name} for name in set(PHOTO_CATEGORIES)]
    for annotation, category in zip(coco_document["annotations"], PHOTO_CATEGORIES, strict=True):
        annotation["category_id"] = category
    with ThreadingHTTPServer(("127.0.0.1", 0), CocoMirrorHandler) as server:
        server.files = {
            f"/val2017/{n}.jpg": encode_image(make_scene(shade=20 * n)) for n in range(5)
        }
        server.files[ARCHIVE] = make_zip(
            {"annotations/instances_val2017.json": json.dumps(coco_document)}
        )
        server.requests, server.faults, server.ranges = [], {}, True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def run_download(server, *arguments):
    output = StringIO()
    call_command(
        "import_coco",
        "--download=val2017",
        "--name=coco",
        f"--mirror=http://127.0.0.1:{server.server_port}",
        f"--sha256={sha256(server.files[ARCHIVE]).hexdigest()}",
        *arguments,
        stdout=output,
    )
    return output.getvalue()


def list_fetched_photos(server):
    return sorted(path.removeprefix("/val2017/") for path, _ in server.requests if path != ARCHIVE)


def test_only_photos_of_the_55_categories_are_fetched(server, tmp_path):
    assert "4 photos" in run_download(server)
    assert list_fetched_photos(server) == ["0.jpg", "1.jpg", "2.jpg", "3.jpg"]
    assert not list(tmp_path.rglob("*.jpg"))
    assert all(get_red_mask(photo)[28, 24] for photo in Photo.objects.all())


def test_a_few_photos_are_spread_over_the_chosen_categories(server):
    run_download(server, "--photos=2", "--categories=cup, Person")
    assert set(Photo.objects.values_list("annotations__category", flat=True)) == {"cup", "person"}
    assert len(list_fetched_photos(server)) == 2


@pytest.mark.parametrize("ranges", [True, False])
def test_an_interrupted_annotation_download_resumes(server, ranges):
    server.faults[ARCHIVE], server.ranges = [truncate_body] * 3, ranges
    with pytest.raises(CommandError, match="run it again to resume"):
        run_download(server)
    assert is_nothing_imported()
    assert "4 photos" in run_download(server)
    starts = [start for path, start in server.requests if path == ARCHIVE]
    assert starts == ([0, 50, 100, 150] if ranges else [0] * 4)


def test_a_second_run_fetches_only_what_the_first_lacks(server):
    server.faults["/val2017/3.jpg"] = [truncate_body] * 3
    with pytest.raises(CommandError, match=r"Cannot download .*3\.jpg"):
        run_download(server)
    server.requests.clear()
    assert "4 photos" in run_download(server)
    assert server.requests == [("/val2017/3.jpg", 0)]


def test_damaged_files_are_fetched_again(server):
    server.faults = {ARCHIVE: [flip_a_bit], "/val2017/0.jpg": [flip_a_bit]}
    run_download(server)
    expected_sha256 = sha256(server.files["/val2017/0.jpg"]).hexdigest()
    assert Photo.objects.get(name="0.jpg").sha256 == expected_sha256


def test_annotations_with_another_checksum_are_rejected(server, tmp_path):
    with pytest.raises(CommandError, match="SHA-256 is not the expected one"):
        run_download(server, f"--sha256={'0' * 64}")
    assert not list(tmp_path.rglob("*.zip*"))
    assert is_nothing_imported()


def test_a_photo_that_the_server_lacks_is_named(server):
    del server.files["/val2017/1.jpg"]
    assert "Missing, left out (1): 1.jpg" in run_download(server)


def test_an_unknown_category_is_rejected_before_any_photo(server):
    with pytest.raises(CommandError, match=r"no 'cupp'. Use any of: cup, dog, person"):
        run_download(server, "--categories=cupp")
    assert not list_fetched_photos(server)
