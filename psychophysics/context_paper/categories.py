"""The categories of Zhang, Tseng and Kreiman (2020), and the detection of COCO data sets."""

import re
from collections.abc import Collection

CATEGORIES = (
    "airplane", "apple", "backpack", "banana", "baseball bat", "baseball glove", "bench",
    "bicycle", "bird", "boat", "book", "bottle", "bowl", "bus", "cake", "car", "carrot",
    "cell phone", "chair", "clock", "cow", "cup", "dog", "donut", "fire hydrant", "fork",
    "frisbee", "horse", "kite", "knife", "motorcycle", "mouse", "orange", "parking meter",
    "potted plant", "remote", "sheep", "sink", "skateboard", "skis", "snowboard", "spoon",
    "sports ball", "stop sign", "suitcase", "surfboard", "tennis racket", "tie", "toothbrush",
    "traffic light", "train", "truck", "umbrella", "vase", "wine glass",
)  # fmt: skip
_OTHER_COCO_CATEGORIES = (
    "bear", "bed", "broccoli", "cat", "couch", "dining table", "elephant", "giraffe",
    "hair drier", "handbag", "hot dog", "keyboard", "laptop", "microwave", "oven", "person",
    "pizza", "refrigerator", "sandwich", "scissors", "teddy bear", "toaster", "toilet", "tv",
    "zebra",
)  # fmt: skip
_COCO_FILE_PATTERN = re.compile(r"(^|[/_])0{6}\d{6}\.jpg$")


def is_coco(categories: Collection[str], photo_name: str) -> bool:
    """Return whether a data set is a subset of MS-COCO, from `categories` and one `photo_name`.

    Categories alone are insufficient: a custom data set of cats and dogs has COCO's names too.
    """
    category_names = set(categories)
    if not category_names <= {*CATEGORIES, *_OTHER_COCO_CATEGORIES} or category_names.isdisjoint(
        CATEGORIES
    ):
        return False
    return bool(_COCO_FILE_PATTERN.search(photo_name)) or (
        "person" in category_names and len(category_names) > 40
    )
