import pytest

from psychophysics.datasets.manifest_file import parse_csv_manifest


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("width,height,x,y,w,h", "640,480,10,20,50,60"),
        ("x,y,w,h", "10,20,50,60"),
        ("x,y,width,height", "10,20,50,60"),
        ("width,height,xmin,ymin,xmax,ymax", "640,480,10,20,60,80"),
    ],
)
def test_the_photo_size_is_not_read_as_the_box(header, row):
    manifest = parse_csv_manifest(f"file,category,{header}\na.png,dog,{row}".encode(), "a.csv")
    assert manifest.photos[0].objects[0].box == (10, 20, 50, 60)
