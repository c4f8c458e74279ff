"""Load each export with the libraries that it is meant for, and print every sample's caption and first link as JSON."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets
import mlcroissant
import webdataset
from pycocotools.coco import COCO

Record = dict[str, Any]
FEATURE_BYTES = 4096


def with_webdataset(folder: Path) -> Iterator[Record]:
    shards = [str(path) for path in folder.glob("*/*.tar")]
    for sample in webdataset.WebDataset(shards, shardshuffle=False).decode("pil"):
        assert sample["jpg"].width and len(sample["f16"]) == FEATURE_BYTES * len(sample["json"]["boxes"])
        yield sample["json"]


def tars_with_datasets(folder: Path, cache: str) -> Iterator[Record]:
    for split in datasets.load_dataset("webdataset", data_dir=str(folder), cache_dir=cache).values():
        for row in split:
            assert row["jpg"].width
            yield row["json"]


def parquet_with_datasets(folder: Path, cache: str) -> Iterator[Record]:
    for split in datasets.load_dataset(str(folder), cache_dir=cache).values():
        for row in split:
            assert row["image"].width and len(row["features"]) == FEATURE_BYTES * len(row["boxes"])
            yield row


def with_pycocotools(folder: Path) -> Iterator[Record]:
    """Joins the splits, as someone who trains a detector on all of them would."""
    files = [json.loads(path.read_text()) for path in folder.glob("annotations/*.json")]
    coco = COCO()
    coco.dataset = {key: [entry for file in files for entry in file[key]] for key in ("images", "annotations")}
    coco.createIndex()
    for image in coco.imgs.values():
        boxes = coco.loadAnns(coco.getAnnIds(image["id"]))
        assert list(folder.glob("images/*/" + image["file_name"])) and len(boxes) == len(image["waldo"]["boxes"])
        assert all(box["image_id"] == image["id"] and box["bbox"][2] <= image["width"] for box in boxes)
        yield image["waldo"]


def with_croissant(folder: Path) -> Iterator[Record]:
    dataset = mlcroissant.Dataset(folder / "croissant.json")
    assert dataset.metadata.url and dataset.metadata.creators
    tables = {table.id: list(dataset.records(table.id)) for table in dataset.metadata.record_sets}
    ids = sorted(row["samples/id"] for row in tables["samples"])
    for name, rows in tables.items():
        assert sorted(row[name + "/id"] for row in rows) == ids, name
    assert folder.name == "webdataset" or all(row["photos/image"].width for row in tables["photos"])
    for row in tables["samples"]:
        assert (folder / row["samples/file"].decode()).exists()
        assert all(len(box["samples/boxes/bbox"]) == 4 for box in row["samples/boxes"])
        people = [{"box": person["samples/people/box"]} for person in row["samples/people"]]
        yield {"id": row["samples/id"].decode(), "caption": row["samples/caption"].decode(), "people": people}


def main() -> None:
    root, stdout = Path(sys.argv[1]), sys.stdout
    sys.stdout = sys.stderr
    cache = str(root / "cache")
    readers = {
        "webdataset": with_webdataset(root / "webdataset"),
        "datasets on tars": tars_with_datasets(root / "webdataset", cache),
        "datasets on Parquet": parquet_with_datasets(root / "parquet", cache),
        "pycocotools": with_pycocotools(root / "coco"),
    }
    for name in ("waldo", "webdataset", "parquet", "coco"):
        readers["mlcroissant on " + name] = with_croissant(root / name)
    loaded = {
        tool: {record["id"]: {"caption": record["caption"], "box": record["people"][0]["box"]} for record in records}
        for tool, records in readers.items()
    }
    json.dump(loaded, stdout)


if __name__ == "__main__":
    main()
