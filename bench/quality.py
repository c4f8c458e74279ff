"""Measure label quality through the waldo binary, on the data in WALDO_TESTDATA.

Prints one JSON object a measurement. docs/quality.md explains each.
"""

import argparse
import json
import os
import random
import re
import sys
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import WALDO, Row, new_home, run, take_testdata

Box = list[float]


def waldo(*arguments: str | Path, stdin: str = "") -> list[Row]:
    return run(WALDO, *arguments, stdin=stdin).rows


def read_lines(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text().split("\n") if line]


def mine(name: str, folder: Path) -> dict[str, Row]:
    waldo("mine", name, "--folder", folder)
    return {row["source"]: row for row in waldo("samples", name, "--json")}


def share(part: int, whole: int) -> Row:
    return {"count": part, "of": whole, "percent": round(100 * part / max(whole, 1), 1)}


def fold(name: str) -> str:
    return re.sub(r"[^a-z]", "", unicodedata.normalize("NFD", name.lower()))


def spans(row: Row) -> list[tuple[int, int]]:
    return [(start, end) for person in row["people"] for start, end in person["mentions"]]


def paper_captions(shared: Path, _: argparse.Namespace) -> Iterator[Row]:
    marked = (shared / "data/names/paper_captions.txt").read_text().splitlines()
    rows = waldo("inspect", "caption", stdin="\n".join(marked).replace("**", ""))
    exact = names = masks = 0
    for line, row in zip(marked, rows, strict=True):
        wanted = {
            (bold.start() - 4 * i, bold.end() - 4 * (i + 1)) for i, bold in enumerate(re.finditer(r"\*\*.*?\*\*", line))
        }
        names, masks, exact = names + len(wanted), masks + len(spans(row)), exact + len(wanted & set(spans(row)))
    yield {"masked_exactly": share(exact, names), "other_masks": masks - exact}


def wikigold(shared: Path, _: argparse.Namespace) -> Iterator[Row]:
    blocks = (shared / "data/names/wikigold.conll.txt").read_text().strip().split("\n\n")
    sentences = [[line.split() for line in block.strip().split("\n")] for block in blocks if "-DOCSTART-" not in block]
    rows = waldo("inspect", "caption", stdin="\n".join(" ".join(word for word, _ in s) for s in sentences))
    mentions = covered = masks = true_masks = 0
    for sentence, row in zip(sentences, rows, strict=True):
        # Each mention is the positions of its letters and digits. A word that cleaning removed has none.
        gold: list[set[int]] = []
        at, previous = 0, "O"
        for word, label in sentence:
            start = row["text"].find(word, at)
            if label == "B-PER" or label == "I-PER" and not previous.endswith("PER"):
                gold.append(set())
            if label.endswith("PER") and start >= 0:
                gold[-1] |= {start + i for i, character in enumerate(word) if character.isalnum()}
            if start >= 0 and (start <= at + 1 or len(word) > 3):
                at = start + len(word)
            previous = label
        masked = [set(range(*span)) for span in spans(row)]
        mentions, masks = mentions + len(gold), masks + len(masked)
        covered += sum(mention <= set[int]().union(*masked) for mention in gold)
        true_masks += sum(any(mask & mention for mention in gold) for mask in masked)
    yield {"fully_masked": share(covered, mentions), "precision": share(true_masks, masks)}


def iou(a: Box, b: Box) -> float:
    shared = max(0, min(a[2], b[2]) - max(a[0], b[0])) * max(0, min(a[3], b[3]) - max(a[1], b[1]))
    return shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)


def persons(shared: Path, _: argparse.Namespace) -> Iterator[Row]:
    folder = shared / "data/persons"
    coco = json.loads((folder / "persons.json").read_text())
    rows = waldo("inspect", "photo", *(folder / "images" / image["file_name"] for image in coco["images"]))
    people = found = false = 0
    for image, row in zip(coco["images"], rows, strict=True):
        width, height = image["width"], image["height"]
        boxes = (label["bbox"] for label in coco["annotations"] if label["image_id"] == image["id"])
        truth = [[x / width, y / height, (x + w) / width, (y + h) / height] for x, y, w, h in boxes]
        people += sum(box[3] - box[1] >= 0.2 for box in truth)
        for box in sorted(row["boxes"], key=lambda box: -box[4]):
            overlap, match = max(((iou(box, other), other) for other in truth), default=(0, []))
            if overlap >= 0.5:
                truth.remove(match)
                found += match[3] - match[1] >= 0.2
            else:
                false += box[3] - box[1] >= 0.2
    yield {"recall": share(found, people), "precision": share(found, found + false)}


def centre(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def score_scenes(rows: dict[str, Row], folder: Path) -> Row:
    pictured = links = right = 0
    for truth in (truth for truth in read_lines(folder / "truth.jsonl") if truth["file_name"] in rows):
        row, tiles = rows[truth["file_name"]], {fold(name): tile for name, tile in truth["pictured"].items()}
        pictured += len(tiles)
        for person in (person for person in row["people"] if person["box"] is not None):
            x, y = centre(row["boxes"][person["box"]])
            tile = tiles.get(fold(person["name"]))
            links += 1
            right += tile is not None and tile[0] <= x <= tile[2] and tile[1] <= y <= tile[3]
    return {"links_right": share(right, links), "pictured_names_linked": share(right, pictured)}


def make_scenes(shared: Path, folder: Path, count: int, seed: int) -> Path:
    run(sys.executable, shared / "tools/scenes.py", folder, f"--count={count}", f"--seed={seed}")
    return folder


def scenes(shared: Path, options: argparse.Namespace) -> Iterator[Row]:
    folder = make_scenes(shared, Path(os.environ["WALDO_HOME"]).with_name("scenes"), options.scenes, options.seed)
    yield {"portraits": "all", **score_scenes(mine("scenes", folder), folder)}
    portraits = (folder / "portraits.jsonl").read_text().splitlines(keepends=True)
    (folder / "portraits.jsonl").write_text("".join(random.Random(options.seed).sample(portraits, len(portraits) // 2)))
    yield {"portraits": "half", **score_scenes(mine("scenes", folder), folder)}


def contradicts(position: str, box: Box, boxes: list[Box]) -> bool:
    """Judge a stated side among the people of comparable height."""
    peers = sorted(centre(other)[0] for other in boxes if other[3] - other[1] >= 0.5 * (box[3] - box[1]))
    x, middle = centre(box)[0], (peers[0] + peers[-1]) / 2
    if position in ("left", "far left"):
        return x > middle
    if position in ("right", "far right"):
        return x < middle
    return len(peers) > 2 and x in (peers[0], peers[-1])


def captioned_links(rows: dict[str, Row], folder: Path) -> Row:
    wanted = linked = 0
    wrong: list[str] = []
    for truth in read_lines(folder / "truth.jsonl"):
        row = rows[truth["file_name"]]
        boxes = {fold(p["name"]): row["boxes"][p["box"]] for p in row["people"] if p["box"] is not None}
        for person in truth["people"]:
            box = boxes.get(fold(person["name"]), boxes.get(fold(person.get("mention", ""))))
            counts = bool(person["pictured"] and person["has_portrait"])
            wanted, linked = wanted + counts, linked + (counts and box is not None)
            if box and (
                person["pictured"] is False
                or "position" in person
                and contradicts(person["position"], box, row["boxes"])
            ):
                wrong.append(f"{truth['file_name']}: {person['name']}")
    return {"pictured_names_linked": share(linked, wanted), "absent_or_misplaced": wrong}


def captioned(shared: Path, _: argparse.Namespace) -> Iterator[Row]:
    yield captioned_links(mine("captioned", shared / "data/captioned"), shared / "data/captioned")


MEASUREMENTS: list[Callable[[Path, argparse.Namespace], Iterator[Row]]] = [
    paper_captions,
    wikigold,
    persons,
    captioned,
    scenes,
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="measurements to take (default: all)")
    parser.add_argument("--scenes", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    shared = take_testdata()
    with new_home():
        for measure in MEASUREMENTS:
            if not options.only or measure.__name__ in options.only:
                for result in measure(shared, options):
                    print(json.dumps({"data": measure.__name__, **result}), flush=True)


if __name__ == "__main__":
    main()
