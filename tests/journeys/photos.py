"""A few of the real photos, as a COCO file of their own."""

import json

CATEGORIES = {"bottle", "chair", "car"}


def write_coco_subset(test_data, name, photos, directory):
    coco = json.loads((test_data / "coco" / name).read_text())
    category_ids = {entry["id"] for entry in coco["categories"] if entry["name"] in CATEGORIES}
    annotation_by_image = {
        entry["image_id"]: entry
        for entry in coco["annotations"]
        if entry["category_id"] in category_ids
    }
    coco["images"] = [image for image in coco["images"] if image["id"] in annotation_by_image][
        :photos
    ]
    coco["annotations"] = [annotation_by_image[image["id"]] for image in coco["images"]]
    (directory / name).write_text(json.dumps(coco))
    return directory / name
