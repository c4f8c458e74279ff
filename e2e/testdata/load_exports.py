"""Load each export with the library that it is meant for, and print what was read as JSON."""

import json
import sys
from pathlib import Path

import datasets
import mlcroissant
import webdataset
from pycocotools.coco import COCO

root, stdout = Path(sys.argv[1]), sys.stdout
sys.stdout = sys.stderr
captions, decoded = {}, []

shards = [str(path) for path in (root / "webdataset/train").glob("*.tar")]
samples = list(webdataset.WebDataset(shards, shardshuffle=False).decode("pil"))
captions["webdataset"] = [sample["json"]["caption"] for sample in samples]
assert all(len(sample["f16"]) == 4096 * len(sample["json"]["boxes"]) and sample["jpg"].width for sample in samples)

splits = datasets.load_dataset(str(root / "parquet"), cache_dir=str(root / "cache"))
captions["parquet"] = list(splits["train"]["caption"])
for split in splits.values():
    for row in split:
        assert row.pop("image").width and len(row.pop("features")) == 4096 * len(row["boxes"])
        decoded.append(row)

coco = COCO(root / "coco/annotations/train.json")
captions["coco"] = [image["waldo"]["caption"] for image in coco.imgs.values()]
for image in coco.imgs.values():
    boxes = coco.loadAnns(coco.getAnnIds(image["id"]))
    assert (root / "coco/images/train" / image["file_name"]).exists() and len(boxes) == len(image["waldo"]["boxes"])
    assert all(0 < box["bbox"][0] + box["bbox"][2] <= image["width"] + 1 for box in boxes)

attributed = {
    name: len(list(mlcroissant.Dataset(root / name / "croissant.json").records("attribution")))
    for name in ("waldo", "webdataset", "parquet", "coco")
}
json.dump({"Captions": captions, "Attributed": attributed, "Parquet": json.dumps(decoded, ensure_ascii=False)}, stdout)
