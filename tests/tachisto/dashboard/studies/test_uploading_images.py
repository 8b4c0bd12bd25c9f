import json
import struct
from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from psychophysics.admin.upload_form import UploadForm
from psychophysics.datasets import limits
from psychophysics.datasets.manifest import UnusableItemError
from psychophysics.datasets.sources import ArchiveSource
from psychophysics.models import Annotation, Dataset, Job
from tests.psychophysics.datasets.sources import (
    BOX,
    encode_image,
    get_box,
    is_nothing_imported,
    list_stored_files,
    make_coco,
    make_zip,
)

DATASETS_URL = "/admin/psychophysics/dataset/"
IMAGE = encode_image()
COCO = json.dumps(make_coco(["a.jpg"])).encode()
MANIFEST = b"file,category,x,y,width,height\na.jpg,cup,8,16,32,24"
# Offsets of fields in an entry of a zip file's central directory.
FLAGS, METHOD, UNPACKED_SIZE = 8, 10, 24


def upload_archive(client, archive, **annotation_files):
    data = {"name": "own", "archive": SimpleUploadedFile("own.zip", archive)}
    for suffix, content in annotation_files.items():
        data["list_file"] = SimpleUploadedFile(f"list.{suffix}", content)
    return client.post(f"{DATASETS_URL}add/", data, follow=True)


def patch_zip_directory(archive, field, value):
    """Return `archive` with `field` set to `value` in every central directory entry."""
    head, *entries = archive.split(b"PK\1\2")
    field_bytes = struct.pack("<I" if field == UNPACKED_SIZE else "<H", value)
    start = field - 4
    patched_entries = [
        entry[:start] + field_bytes + entry[start + len(field_bytes) :] for entry in entries
    ]
    return b"PK\1\2".join([head, *patched_entries])


@pytest.mark.parametrize(
    ("contents", "annotation_files", "box"),
    [
        ({"pics/cup/a.jpg": IMAGE, "__MACOSX/pics/cup/._a.jpg": b"", "x.json": b"{}"}, {}, None),
        ({"cup\\a.jpg": IMAGE, "results.csv": b"a,b\n1,2"}, {}, None),
        ({"export/images/a.jpg": IMAGE, "export/result.json": COCO}, {}, BOX),
        ({"a.jpg": IMAGE, "labels.csv": MANIFEST}, {}, BOX),
        ({"a.jpg": IMAGE, "1.json": COCO, "2.json": COCO}, {"json": COCO}, BOX),
        ({"a.jpg": IMAGE}, {"csv": MANIFEST}, BOX),
    ],
    ids=["folders", "windows", "coco inside", "manifest inside", "coco beside", "manifest beside"],
)
def test_a_worker_imports_an_upload_from_storage(owner, run_jobs, contents, annotation_files, box):
    assert (
        "Waiting for a worker" in upload_archive(owner, make_zip(contents), **annotation_files).text
    )
    run_jobs()
    annotation = Annotation.objects.get()
    assert (annotation.category, get_box(annotation)) == ("cup", box or [None] * 4)
    assert Dataset.objects.get().owner == owner.user
    assert not [
        name
        for name in list_stored_files("uploads")
        if Job.objects.get().arguments["token"] in name
    ]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"a.jpg": IMAGE, "coco.json": COCO[:-9]}, "coco.json is not valid JSON"),
        ({"a.jpg": IMAGE, "1.json": COCO, "2.json": COCO}, "holds both 1.json and 2.json"),
        ({"a.jpg": IMAGE, "manifest.csv": b"file\na.jpg"}, "has no column"),
        ({"images/a.jpg": IMAGE}, "with their annotation file"),
    ],
    ids=range(4),
)
def test_a_failed_import_shows_its_cause_to_its_owner(
    owner, researcher, run_jobs, contents, message
):
    upload_archive(owner, make_zip(contents))
    run_jobs()
    assert message in owner.get(DATASETS_URL).text
    assert message not in researcher("other").get(DATASETS_URL).text
    assert is_nothing_imported()
    owner.post(f"/admin/jobs/{Job.objects.get().pk}/", {"do": "retry"})
    assert Job.objects.get().is_active
    run_jobs()
    assert message in owner.get(DATASETS_URL).text


ONE_FILE_ZIP = make_zip({"cup/a.jpg": IMAGE})
NINE_FILE_ZIP = make_zip({f"cup/{number}.jpg": b"" for number in range(9)})


@pytest.mark.parametrize(
    ("archive", "message"),
    [
        (IMAGE, "not a complete zip file"),
        (ONE_FILE_ZIP[:-30], "not a complete zip file"),
        (make_zip({"../cup/a.jpg": IMAGE}), "a path outside it"),
        (make_zip({"cup\\..\\..\\a.jpg": IMAGE}), "a path outside it"),
        (make_zip({"/cup/a.jpg": IMAGE}), "a path outside it"),
        (patch_zip_directory(ONE_FILE_ZIP, FLAGS, 1), "has a password"),
        (patch_zip_directory(ONE_FILE_ZIP, METHOD, 12), "Use Deflate"),
        (patch_zip_directory(NINE_FILE_ZIP, UNPACKED_SIZE, 2**31), "unpacks to over 16 GiB"),
        (
            ONE_FILE_ZIP[:-10] + struct.pack("<I", 2**30) + ONE_FILE_ZIP[-6:],
            "holds over 200,000 files",
        ),
    ],
    ids=range(9),
)
def test_a_bad_archive_is_rejected_in_the_form(owner, archive, message):
    assert message in upload_archive(owner, archive).context["form"].errors["archive"][0]
    assert not Job.objects.exists()


@pytest.mark.parametrize(
    ("name", "is_noted"),
    [("Ba\u0308r".encode(), False), ("Bär".encode("cp437"), True)],
    ids=["mac", "windows"],
)
def test_a_directory_keeps_its_accents(owner, run_jobs, name, is_noted):
    placeholder = "#" * len(name)
    archive = make_zip({f"{placeholder}/a.jpg": IMAGE}).replace(placeholder.encode(), name)
    upload_archive(owner, archive)
    run_jobs()
    dataset = Dataset.objects.get()
    assert dataset.categories == {"Bär": 1}
    page = owner.get(f"{DATASETS_URL}{dataset.pk}/change/").text
    assert ("does not store as UTF-8" in page) == is_noted


def test_a_member_is_never_unpacked_past_its_limit_or_its_declared_size():
    with pytest.raises(UnusableItemError, match="Over the limit of 200 MiB"):
        ArchiveSource(BytesIO(patch_zip_directory(ONE_FILE_ZIP, UNPACKED_SIZE, 2**30)), "").read(
            "cup/a.jpg", limits.MAX_PHOTO_BYTES
        )
    with pytest.raises(UnusableItemError, match="Damaged"):
        ArchiveSource(BytesIO(patch_zip_directory(ONE_FILE_ZIP, UNPACKED_SIZE, 10)), "").read(
            "cup/a.jpg", limits.MAX_PHOTO_BYTES
        )


def test_an_upload_over_the_size_limit_is_rejected(db):
    archive = SimpleUploadedFile("own.zip", ONE_FILE_ZIP)
    archive.size = limits.MAX_UPLOAD_BYTES + 1
    assert "limit of 4 GiB" in UploadForm({"name": "a"}, {"archive": archive}).errors["archive"][0]


def test_the_name_of_a_pending_import_is_reserved(owner):
    upload_archive(owner, ONE_FILE_ZIP)
    assert (
        "is being imported" in upload_archive(owner, ONE_FILE_ZIP).context["form"].errors["name"][0]
    )


def test_retry_of_a_rejected_upload_keeps_the_reason(admin_page, live_server, run_jobs):
    archive = make_zip({"images/a.jpg": IMAGE})
    admin_page.goto(f"{live_server.url}{DATASETS_URL}add/")
    admin_page.fill("[name=name]", "own")
    admin_page.set_input_files(
        "[name=archive]", {"name": "own.zip", "mimeType": "application/zip", "buffer": archive}
    )
    for button in ("Upload and import", "Retry"):
        admin_page.get_by_role("button", name=button).click()
        admin_page.get_by_text("Waiting for a worker").wait_for()
        run_jobs()
        admin_page.get_by_text("names no category").wait_for()
