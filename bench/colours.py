"""Write a dataset in the authors' layout that only pixels can solve: each name is told by the colour of its shirt."""

import argparse
import json
import random
from pathlib import Path

from PIL import Image, ImageDraw

WIDTH, HEIGHT = 480, 320
SHIRTS = ["red", "green", "blue", "yellow", "purple", "orange", "white", "black"]


def draw_person(pen: ImageDraw.ImageDraw, rng: random.Random, left: int, slot: int, shirt: str) -> list[float]:
    width = int(min(slot, 130) * rng.uniform(0.6, 0.9))
    x, y = left + rng.randrange(slot - width), rng.randrange(10, 70)
    head, bottom = width // 2, rng.randrange(HEIGHT - 30, HEIGHT)
    waist = (y + head + 2 * bottom) // 3
    pen.ellipse([x + width // 4, y, x + width * 3 // 4, y + head], rng.choice(["tan", "sienna", "bisque"]))
    pen.rounded_rectangle([x, y + head, x + width, waist], 15, shirt)
    pen.rectangle([x + width // 6, waist, x + width * 5 // 6, bottom], "dimgray")
    return [x / WIDTH, y / HEIGHT, (x + width) / WIDTH, bottom / HEIGHT, 1]


def write_sample(folder: Path, rng: random.Random) -> list[int]:
    shirts = rng.sample(SHIRTS, rng.choice([2, 3, 4]))
    image = Image.new("RGB", (WIDTH, HEIGHT), tuple(rng.randrange(110, 170) for _ in range(3)))
    slot = WIDTH // len(shirts)
    boxes = [draw_person(ImageDraw.Draw(image), rng, i * slot, slot, shirt) for i, shirt in enumerate(shirts)]
    named = rng.sample(range(len(shirts)), 2)
    first = f"[NAME], in {shirts[named[0]]}, talks with "
    folder.mkdir(parents=True)
    image.save(folder / "image.jpg")
    (folder / "caption.txt").write_text(f"{first}[NAME], in {shirts[named[1]]}.")
    (folder / "coreferences.json").write_text(json.dumps([[[0, 6]], [[len(first), len(first) + 6]]]))
    (folder / "detections.json").write_text(json.dumps([{"bbox": box, "keypoints": []} for box in boxes]))
    (folder / "ground_truth.json").write_text(json.dumps(dict(enumerate(named))))
    return [0, 1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    out, rng = parser.parse_args().out, random.Random(0)
    (out / "splits").mkdir(parents=True)
    for split, numbers in {"train": range(240), "val": range(240, 260), "test": range(260, 320)}.items():
        people = {f"{number:06d}": write_sample(out / f"data/{number:06d}", rng) for number in numbers}
        name, text = ("train.txt", "\n".join(people)) if split == "train" else (f"{split}.json", json.dumps(people))
        (out / "splits" / name).write_text(text)


if __name__ == "__main__":
    main()
