import os
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from psychophysics.models import Annotation, Dataset
from tests.psychophysics.datasets.sources import (
    BOX,
    encode_image,
    get_box,
    is_nothing_imported,
    make_scene,
    write_files,
)

pytestmark = pytest.mark.django_db
IMAGES = {"cat/1.JPG": encode_image(), "dog/1.png": encode_image(make_scene(shade=9), "PNG")}


def import_images(directory, contents, manifest=None):
    arguments = [str(write_files(directory / "pictures", contents)), "--name=own"]
    if manifest is not None:
        (directory / "list.csv").write_text(manifest)
        arguments.append(f"--manifest={directory / 'list.csv'}")
    output = StringIO()
    call_command("import_images", *arguments, stdout=output)
    return output.getvalue()


def list_annotations():
    rows = Annotation.objects.order_by("pk")
    return [(row.photo.name, row.category, get_box(row), row.condition) for row in rows]


def test_a_directory_per_category_gives_whole_image_objects(tmp_path):
    non_image_files = dict.fromkeys(
        [".DS_Store", "cat/._1.JPG", "cat/Thumbs.db", "cat/2.heic"], b"\0"
    )
    output = import_images(tmp_path, IMAGES | non_image_files | {"loose.jpg": encode_image()})
    assert list_annotations() == [
        ("cat/1.JPG", "cat", [None] * 4, ""),
        ("dog/1.png", "dog", [None] * 4, ""),
    ]
    assert "(1): cat/2.heic" in output
    assert "(1): loose.jpg" in output


def test_directories_that_differ_in_case_are_one_category(tmp_path):
    images = {"Cat/a.jpg": encode_image(), "cat/b.jpg": encode_image(), "cat/c.jpg": encode_image()}
    assert "another spelling (1): Cat into cat" in import_images(tmp_path, images)
    assert Dataset.objects.get().categories == {"cat": 3}


def test_directory_names_that_are_not_utf8_are_noted_and_stay_distinct(tmp_path):
    names = (b"B\x84r/a.jpg", b"B\x94r/a.jpg")
    output = import_images(tmp_path, {os.fsdecode(name): encode_image() for name in names})
    assert "is not UTF-8" in output
    assert list(Dataset.objects.get().categories) == ["B\\x84r", "B\\x94r"]


def test_repeated_rows_and_unused_columns_are_counted(tmp_path):
    output = import_images(tmp_path, IMAGES, "file,category,blur\n1.png,dog,1\n1.png,dog,2")
    assert "earlier row, left out (1): line 3" in output
    assert "not used (1): blur" in output


def test_the_edge_drawings_import_as_they_are(test_data):
    call_command("import_images", str(test_data / "human/stimuli/edge"), "--name=edge")
    assert list(Dataset.objects.get().categories.values()) == [10] * 16


def test_symlinks_are_followed_without_cycles(tmp_path):
    write_files(tmp_path / "elsewhere", {"1.jpg": encode_image()})
    (tmp_path / "pictures").mkdir()
    (tmp_path / "pictures/cup").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "pictures")
    assert "1 photo," in import_images(tmp_path, {})


def test_exact_duplicates_are_reported(tmp_path):
    assert "copy of another photo, kept (1): b/1.jpg" in import_images(
        tmp_path, {"a/1.jpg": encode_image(), "b/1.jpg": encode_image()}
    )


@pytest.mark.parametrize(
    "manifest",
    [
        "file,category,x,y,width,height,condition\n"
        "cat/1.JPG,cat,8,16,32,24,plain\ndog/1.png,cat,,,,,blurred",
        "Pictures\n\nFile name;Label;Left;Top;W;H;Condition\n"
        "C:\\lab\\cat\\1.jpg;cat;8,0;16;32;24;plain\n;;;\n1.png;Cat;NA;;;;blurred\n1.png;cat;;;;;blurred",
        "filename,width,height,class,xmin,ymin,xmax,ymax,condition\n"
        "./cat/1.JPG,96,64,cat,8,16,40,40,plain\ndog/1.png,96,64,cat,,,,,blurred",
    ],
)
def test_a_manifest_gives_categories_boxes_and_conditions(tmp_path, manifest):
    import_images(tmp_path, IMAGES, manifest)
    assert list_annotations() == [
        ("cat/1.JPG", "cat", BOX, "plain"),
        ("dog/1.png", "cat", [None] * 4, "blurred"),
    ]


def test_a_listed_name_never_matches_an_image_in_another_directory(tmp_path):
    images = {"cat/1.jpg": encode_image(), "dog/1.jpg": encode_image(make_scene(shade=9))}
    output = import_images(tmp_path, images, "file,category\ncat/1.jpg,a\nfox/1.jpg,b\n1.jpg,c")
    assert [row[:2] for row in list_annotations()] == [("cat/1.jpg", "a")]
    assert "Missing, left out (1): fox/1.jpg" in output
    assert "with its directory (1): 1.jpg" in output


@pytest.mark.parametrize(
    ("contents", "manifest", "message"),
    [
        ({"notes.txt": b""}, None, "contains no images"),
        ({"1.jpg": encode_image()}, None, "have no categories"),
        ({"train/cat/1.jpg": b"", "test/cat/1.jpg": b""}, None, "nested directories"),
        ({"images/1.jpg": encode_image()}, None, "'images', which names no category.*COCO JSON"),
        ({"train2017/1.jpg": b"", "val2017/2.jpg": b""}, None, "names no category"),
        ({"mine/000000000042.jpg": b""}, None, "names no category"),
        (IMAGES, "file,category,target\ncat/1.JPG,cat,a\n1.png,cat,a", "line 3.*same condition"),
        (
            IMAGES,
            "file,category,target,condition\ncat/1.JPG,cat,a,x\n1.png,dog,a,y",
            "line 3, repeats the target 'a' of line 2 with another category",
        ),
        (IMAGES, "file,category\ncat/1.JPG,", "line 2, has no category"),
        (IMAGES, "file,category,x,y\ncat/1.JPG,cat,1,2", "no column 'width'"),
        (IMAGES, "file,category,x,y,w,h\ncat/1.JPG,cat,1,,3,4", "line 2, has an incomplete"),
        (IMAGES, "file,category,x,y,w,h\ncat/1.JPG,cat,1,2,3px,4", "width is '3px'"),
        (IMAGES, "file,category,x,y,w,h\ncat/1.JPG,cat,.1,.2,.3,.4", "fractions of the photo"),
    ],
    ids=range(13),
)
def test_ambiguous_input_is_rejected(tmp_path, contents, manifest, message):
    with pytest.raises(CommandError, match=message):
        import_images(tmp_path, contents, manifest)
    assert is_nothing_imported()
