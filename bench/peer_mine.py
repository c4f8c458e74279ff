"""The stock mining peer: Transformers, dlib and SciPy, as their manuals show them.

Prints a JSON line a photo, as `waldo samples` does, and then a line with the seconds that they took. The models are
loaded before the clock starts.
"""

import argparse
import json
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import dlib
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageOps
from scipy.optimize import linear_sum_assignment
from transformers import AutoImageProcessor, ResNetModel, pipeline

from measure import Row, read_lines
from peer_names import identify

Vector = NDArray[np.float64]
THRESHOLD, PERSON_SCORE, ENLARGED_SIDE = 0.6, 0.8, 2000


class Miner:
    def __init__(self, options: argparse.Namespace) -> None:
        self.folder: Path = options.folder
        self.out: Path = options.out
        self.tagger = pipeline("token-classification", "dslim/bert-base-NER", aggregation_strategy="first")
        self.detector = pipeline(
            "object-detection", "facebook/detr-resnet-50", model_kwargs={"use_pretrained_backbone": False}
        )
        self.prepare = AutoImageProcessor.from_pretrained("microsoft/resnet-50")  # type: ignore[no-untyped-call]
        self.resnet = ResNetModel.from_pretrained("microsoft/resnet-50").eval()
        self.find_faces = dlib.get_frontal_face_detector()
        self.landmarks = dlib.shape_predictor(str(options.face_models / "shape_predictor_5_face_landmarks.dat"))
        self.embedder = dlib.face_recognition_model_v1(
            str(options.face_models / "dlib_face_recognition_resnet_model_v1.dat")
        )
        self.portraits = {row["name"]: row["file_name"] for row in read_lines(self.folder / "portraits.jsonl")}
        self.reference = cache(self.embed_portrait)

    def open(self, name: str) -> Image.Image:
        return ImageOps.exif_transpose(Image.open(self.folder / name)).convert("RGB")

    def embed(self, pixels: NDArray[np.uint8], face: dlib.rectangle) -> Vector:
        return np.array(self.embedder.compute_face_descriptor(pixels, self.landmarks(pixels, face)))

    def embed_portrait(self, name: str) -> Vector | None:
        pixels = np.array(self.open(self.portraits[name]))
        faces = self.find_faces(pixels, 0) or self.find_faces(pixels, 1)
        return self.embed(pixels, max(faces, key=lambda face: face.area())) if faces else None

    def faces_by_box(self, image: Image.Image, boxes: list[list[float]]) -> Iterator[tuple[int, Vector]]:
        factor = ENLARGED_SIDE / max(image.size)
        pixels = np.array(image.resize((round(image.width * factor), round(image.height * factor))))
        for face in self.find_faces(pixels, 0):
            x, y = face.center().x / pixels.shape[1], face.center().y / pixels.shape[0]
            around = [i for i, b in enumerate(boxes) if b[0] <= x <= b[2] and b[1] <= y <= b[3]]
            if around:
                head = min(around, key=lambda i: abs((boxes[i][0] + boxes[i][2]) / 2 - x) + y - boxes[i][1])
                yield head, self.embed(pixels, face)

    def link(self, people: list[str], faces: list[tuple[int, Vector]]) -> dict[str, int]:
        known = {p: known for p in people if p in self.portraits and (known := self.reference(p)) is not None}
        if not known or not faces:
            return {}
        distances = np.array([[np.linalg.norm(one - face) for _, face in faces] for one in known.values()])
        pairs = zip(*linear_sum_assignment(distances), strict=True)
        return {list(known)[i]: faces[j][0] for i, j in pairs if distances[i, j] <= THRESHOLD}

    def annotate(self, row: Row, entities: list[Row]) -> Row:
        image = self.open(row["file_name"])
        found = [d for d in self.detector(image, threshold=PERSON_SCORE) if d["label"] == "person"]
        corners = [tuple(d["box"][edge] for edge in ("xmin", "ymin", "xmax", "ymax")) for d in found]
        boxes = [[value / image.size[i % 2] for i, value in enumerate(corner)] for corner in corners]
        if corners:
            crops = self.prepare([image.crop(c).resize((256, 256)) for c in corners], return_tensors="pt").pixel_values
            features = self.resnet(crops).pooler_output.flatten(1)
            np.save(self.out / row["file_name"].replace("/", "_"), features.half().numpy())
        people = identify((e["word"] for e in entities if e["entity_group"] == "PER"), self.portraits)
        links = self.link(people, list(self.faces_by_box(image, boxes)))
        return {
            "source": row["file_name"],
            "boxes": boxes,
            "people": [{"name": p, "box": links.get(p)} for p in people],
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--face-models", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True, help="the folder for box features")
    options = parser.parse_args()
    rows = read_lines(options.folder / "metadata.jsonl")
    miner, started = Miner(options), time.perf_counter()
    with torch.no_grad():
        mined = [miner.annotate(row, miner.tagger(row["caption"])) for row in rows]
    print(*map(json.dumps, [*mined, {"seconds": time.perf_counter() - started}]), sep="\n")


if __name__ == "__main__":
    main()
