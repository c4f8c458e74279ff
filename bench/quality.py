"""Measure label quality through the waldo binary, on the data in WALDO_TESTDATA.

Prints one JSON object a measurement. docs/quality.md explains each.
"""

import argparse
import json
import os
import random
import re
import shutil
import sys
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from huggingface_hub.constants import HF_HUB_CACHE

from measure import WALDO, Row, new_home, read_lines, run, take_testdata

Box = list[float]


def waldo(*arguments: str | Path, stdin: str = "") -> list[Row]:
    return run(WALDO, *arguments, stdin=stdin).rows


def mine(name: str, folder: Path, faces: str = "auto") -> dict[str, Row]:
    waldo("mine", name, "--folder", folder, "--faces", faces)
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


def persons(shared: Path, options: argparse.Namespace) -> Iterator[Row]:
    folder = shared / "data/persons"
    coco = json.loads((folder / "persons.json").read_text())
    files = [folder / "images" / image["file_name"] for image in coco["images"]]
    for faces in options.faces:
        yield {"faces": faces, **score_persons(coco, waldo("inspect", "photo", "--faces", faces, *files))}


def score_persons(coco: Row, rows: list[Row]) -> Row:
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
    return {"recall": share(found, people), "precision": share(found, found + false)}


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
    portraits = (folder / "portraits.jsonl").read_text().splitlines(keepends=True)
    half = random.Random(options.seed).sample(portraits, len(portraits) // 2)
    for faces in options.faces:
        for label, listed in ("half", half), ("all", portraits):
            (folder / "portraits.jsonl").write_text("".join(listed))
            yield {"faces": faces, "portraits": label, **score_scenes(mine(f"scenes-{faces}", folder, faces), folder)}


def contradicts(position: str, box: Box, boxes: list[Box]) -> bool:
    """Judge a stated side among the people of comparable height."""
    peers = sorted(centre(other)[0] for other in boxes if other[3] - other[1] >= 0.5 * (box[3] - box[1]))
    x, middle = centre(box)[0], (peers[0] + peers[-1]) / 2
    if position in ("left", "far left"):
        return x > middle
    if position in ("right", "far right"):
        return x < middle
    return len(peers) > 2 and x in (peers[0], peers[-1])


def people_by_name(row: Row) -> dict[str, Row]:
    """Give each person by their name in the caption and by their full name. A linked one goes before a namesake."""
    return {
        fold(name): person
        for person in sorted(row["people"], key=lambda person: person["box"] is not None)
        for name in (person["name"], person.get("identity", person["name"]).removeprefix("name:"))
    }


def captioned_links(rows: dict[str, Row], folder: Path, decoys: dict[str, list[str]]) -> Row:
    linked = decoys_linked = 0
    unlinked: Counter[str] = Counter()
    wrong: list[str] = []
    for truth in read_lines(folder / "truth.jsonl"):
        file = truth["file_name"]
        row, found = rows[file], people_by_name(rows[file])
        boxes = {name: row["boxes"][person["box"]] for name, person in found.items() if person["box"] is not None}
        for person in truth["people"]:
            names = [name for name in (fold(person["name"]), fold(person.get("mention", ""))) if name in found]
            box = next((boxes[name] for name in names if name in boxes), None)
            if person["pictured"] and person["has_portrait"]:
                if box:
                    linked += 1
                else:
                    unlinked[found[names[0]].get("why", "no_reason_given") if names else "name_not_read"] += 1
            if box and person["pictured"] is False:
                wrong.append(f"{file}: {person['name']} is not pictured")
            elif box and "position" in person and contradicts(person["position"], box, row["boxes"]):
                wrong.append(f"{file}: {person['name']} is not at the stated position")
        across = [centre(boxes[fold(name)])[0] for name in truth.get("order", []) if fold(name) in boxes]
        if across != sorted(across):
            wrong.append(f"{file}: the links are against the stated order")
        decoys_linked += sum(fold(name) in boxes for name in decoys.get(file, []))
    return {
        "pictured_names_linked": share(linked, linked + unlinked.total()),
        "decoys_linked": share(decoys_linked, sum(map(len, decoys.values()))),
        "unlinked": dict(unlinked),
        "wrong": wrong,
    }


def add_decoys(source: Path, folder: Path, rng: random.Random) -> dict[str, list[str]]:
    """Copy a folder, and end each caption with three known people who are not in its photo."""
    for file in source.glob("**/*.*"):
        copy = folder / file.relative_to(source)
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    known = sorted({portrait["name"] for portrait in read_lines(source / "portraits.jsonl")})
    truths = {truth["file_name"]: truth for truth in read_lines(source / "truth.jsonl")}
    decoys: dict[str, list[str]] = {}
    lines = []
    for row in read_lines(source / "metadata.jsonl"):
        # A decoy who shares a surname with someone in the caption would change whom the caption means.
        taken = row["caption"] + " ".join(person["name"] for person in truths[row["file_name"]]["people"])
        absent = [name for name in known if name.removesuffix(" Jr.").split()[-1] not in taken]
        first, second, third = decoys[row["file_name"]] = rng.sample(absent, 3)
        caption = f"{row['caption'].rstrip('.')}. The news also reached {first}, {second} and {third} that day."
        lines.append(json.dumps(row | {"caption": caption}) + "\n")
    (folder / "metadata.jsonl").write_text("".join(lines))
    return decoys


def total(results: list[Row], key: str) -> Row:
    return share(sum(result[key]["count"] for result in results), sum(result[key]["of"] for result in results))


def real_photos(shared: Path, options: argparse.Namespace) -> Iterator[Row]:
    """One draw links only a few decoys, and two or three more by chance, so the last row sums all the draws."""
    for faces in options.faces:
        results = []
        for name in "captioned", "archive":
            folder, rng = Path(os.environ["WALDO_HOME"]).with_name(name), random.Random(options.seed)
            for draw in range(options.draws):
                decoys = add_decoys(shared / "data" / name, folder, rng)
                results.append(captioned_links(mine(f"{name}-{faces}", folder, faces), folder, decoys))
                yield {"photos": name, "faces": faces, "draw": draw, **results[-1]}
        sums = {key: total(results, key) for key in ("pictured_names_linked", "decoys_linked")}
        yield {"photos": "both", "faces": faces, "draws": options.draws, **sums}


def add_face_models(shared: Path, home: Path) -> None:
    """Where the hub does not serve YuNet, use test copies of it and FaceNet, in a cache that ends with this run."""
    try:
        waldo("inspect", "photo", "--faces", "facenet", shared / "data/captioned/photos/ag0080.jpg")
    except RuntimeError:
        copies, cache = home / "copies", home / "hub"
        run(sys.executable, shared / "tools/face_models.py", copies)
        for model in copies.glob("*/*"):
            shutil.copytree(model, cache / f"models--{model.parent.name}--{model.name}/snapshots/main")
        for model in Path(HF_HUB_CACHE).glob("models--*"):
            if not (cache / model.name).exists():
                (cache / model.name).symlink_to(model)
        os.environ["HF_HUB_CACHE"] = str(cache)


MEASUREMENTS: list[Callable[[Path, argparse.Namespace], Iterator[Row]]] = [
    paper_captions,
    wikigold,
    persons,
    real_photos,
    scenes,
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="measurements to take (default: all)")
    parser.add_argument("--scenes", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--faces", nargs="+", default=["facenet", "dlib"], help="the face models to measure")
    parser.add_argument("--draws", type=int, default=10, help="how often to draw new decoys")
    options = parser.parse_args()
    shared = take_testdata()
    with new_home() as home:
        if "facenet" in options.faces:
            add_face_models(shared, home)
        for measure in MEASUREMENTS:
            if not options.only or measure.__name__ in options.only:
                for result in measure(shared, options):
                    print(json.dumps({"data": measure.__name__, **result}), flush=True)


if __name__ == "__main__":
    main()
