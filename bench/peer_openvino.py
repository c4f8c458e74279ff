"""The tuned mining peer: waldo's models at waldo's input sizes, on OpenVINO, with a process for each core.

Prints a JSON line a photo, as `waldo samples` does, and then a line with the seconds that they took. The models are
converted, loaded and warmed before the clock starts.
"""

import argparse
import json
import math
import multiprocessing
import os
import time
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import openvino as ov
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax
from tokenizers import BertWordPieceTokenizer

from measure import Row, read_lines
from peer_names import identify

Array = NDArray[Any]
# Transformers gives its layers, and what they return, no types.
Layer = Any
Traced = Any
TAGGER, DETECTOR = "dslim/bert-base-NER", "facebook/detr-resnet-50"
YUNET = "opencv/face_detection_yunet/face_detection_yunet_2023mar.onnx"
FACENET = "py-feat/facenet/facenet_20180402_114759_vggface2.pth"
DETECTOR_PIXELS, GROUP_PIXELS, CLOSE_UP_PIXELS, CELL, CROP = 416 * 576, 960 * 640, 320 * 288, 32, 160
PERSON_SCORE, FACE_SCORE, THRESHOLD, CHUNK = 0.8, 0.7, 0.52, 4
BEGIN_PERSON, INSIDE_PERSON = 3, 4


def convert(models: Path, out: Path) -> None:
    """Save the three PyTorch models in OpenVINO's format. Their inputs are bytes, which they scale themselves."""
    import torch
    from transformers import BertForTokenClassification, DetrForObjectDetection

    from facenet import FaceNet

    class Detector(torch.nn.Module):
        """DETR's layers without the padding masks, which one photo does not need."""

        def __init__(self) -> None:
            super().__init__()
            self.detr = DetrForObjectDetection.from_pretrained(models / DETECTOR, use_pretrained_backbone=False)

        def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, ...]:
            body = self.detr.model
            grid = body.backbone.conv_encoder.model((pixels.permute(0, 3, 1, 2).float() - mean) / spread)[-1]
            positions = body.backbone.position_embedding(grid, torch.ones_like(grid[:, 0])).flatten(2).transpose(1, 2)
            memory = body.input_projection(grid).flatten(2).transpose(1, 2)
            for layer in body.encoder.layers:
                memory = feed_forward(layer, attend_to_self(layer, memory, positions))
            queries, keys = body.query_position_embeddings.weight[None], memory + positions
            x = torch.zeros_like(queries)
            for layer in body.decoder.layers:
                x = attend_to_self(layer, x, queries)
                x = layer.encoder_attn_layer_norm(x + attend(layer.encoder_attn, x + queries, keys, memory))
                x = feed_forward(layer, x)
            x = body.decoder.layernorm(x)
            return self.detr.class_labels_classifier(x), self.detr.bbox_predictor(x).sigmoid(), grid

    def attend(layer: Layer, *inputs: torch.Tensor) -> Traced:
        projected = (p(x) for p, x in zip([layer.q_proj, layer.k_proj, layer.v_proj], inputs, strict=True))
        query, key, value = (x.reshape(1, -1, 8, 32).transpose(1, 2) for x in projected)
        mixed = torch.nn.functional.scaled_dot_product_attention(query, key, value)
        return layer.out_proj(mixed.transpose(1, 2).reshape(1, -1, 256))

    def attend_to_self(layer: Layer, x: torch.Tensor, positions: torch.Tensor) -> Traced:
        placed = x + positions
        return layer.self_attn_layer_norm(x + attend(layer.self_attn, placed, placed, x))

    def feed_forward(layer: Layer, x: torch.Tensor) -> Traced:
        return layer.final_layer_norm(x + layer.fc2(layer.fc1(x).relu()))

    class Embedder(torch.nn.Module):
        def forward(self, pixels: torch.Tensor) -> torch.Tensor:
            return network((pixels.permute(0, 3, 1, 2).float() - 127.5) / 128)

    mean, spread = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[:, :, None, None] * 255
    network = FaceNet(torch.load(models / FACENET))
    tagger = BertForTokenClassification.from_pretrained(models / TAGGER, return_dict=False)
    ids, image = torch.ones(1, 16, dtype=torch.int64), torch.zeros(1, 416, 576, 3, dtype=torch.uint8)
    for name, model, example, shape in [
        ("tagger", tagger, ids, [1, -1]),
        ("detector", Detector(), image, [1, -1, -1, 3]),
        ("embedder", Embedder(), image[:, :CROP, :CROP], [-1, CROP, CROP, 3]),
    ]:
        converted = ov.convert_model(model.eval(), example_input=example, input=[shape])
        ov.save_model(converted, out / f"{name}.xml", compress_to_fp16=False)


def resize(image: Array, pixels: int) -> Array:
    factor = math.sqrt(pixels / (image.shape[0] * image.shape[1]))
    height, width = (CELL * max(round(side * factor / CELL), 1) for side in image.shape[:2])
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC)


class Miner:
    def __init__(self, options: argparse.Namespace) -> None:
        cv2.setNumThreads(1)
        self.out: Path = options.out
        self.tokenizer = BertWordPieceTokenizer(str(options.models / TAGGER / "vocab.txt"), lowercase=False)
        core = ov.Core()
        # OpenVINO takes bfloat16 by itself where the CPU has it.
        core.set_property("CPU", {"INFERENCE_NUM_THREADS": 1, "NUM_STREAMS": 1, "ENABLE_CPU_PINNING": False})
        self.tagger, self.detector, self.embedder = (
            core.compile_model(options.out / f"{name}.xml", "CPU") for name in ("tagger", "detector", "embedder")
        )
        steps = ov.preprocess.PrePostProcessor(yunet := core.read_model(options.models / YUNET))
        yunet.reshape([1, 3, -1, -1])
        steps.input().tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
        steps.input().preprocess().convert_element_type(ov.Type.f32).reverse_channels()
        steps.input().model().set_layout(ov.Layout("NCHW"))
        self.finder = core.compile_model(steps.build(), "CPU")
        self.reference = cache(self.embed_portrait)

    def names(self, caption: str) -> list[str]:
        tokens = self.tokenizer.encode(caption)
        labels = self.tagger(np.array([tokens.ids]))[0][0].argmax(-1)
        spans: list[list[int]] = []
        label, previous_word = 0, None
        for word, own_label, (start, end) in zip(tokens.word_ids, labels, tokens.offsets, strict=True):
            continues = word == previous_word or own_label == INSIDE_PERSON and label in (BEGIN_PERSON, INSIDE_PERSON)
            label, previous_word = label if word == previous_word else own_label, word
            if word is not None and label in (BEGIN_PERSON, INSIDE_PERSON):
                spans.append([spans.pop()[0] if continues else start, end])
        return [caption[start:end] for start, end in spans]

    def people(self, image: Array) -> tuple[Array, Array]:
        """Give boxes, and for each the mean of the backbone's cells under it."""
        logits, shapes, grid = (out[0] for out in self.detector(resize(image, DETECTOR_PIXELS)[None]).to_tuple())
        centres, sizes = np.hsplit(shapes[softmax(logits, 1)[:, 1] >= PERSON_SCORE], 2)
        boxes = np.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1)
        down, across = (
            np.diff(np.linspace(0, 1, cells + 1).clip(boxes[:, [axis]], boxes[:, [axis + 2]]))
            for axis, cells in ((1, grid.shape[1]), (0, grid.shape[2]))
        )
        shares = (down[:, :, None] * across[:, None]).reshape(len(boxes), grid[0].size).astype(np.float32)
        return boxes, (shares / shares.sum(1, keepdims=True)) @ grid.reshape(len(grid), -1).T

    def faces(self, image: Array, pixels: int) -> Array:
        """Give each face's centre and size, in the image's pixels."""
        scaled = resize(image, pixels)
        heads, found, scores = self.finder(scaled[None]), [], []
        for stride in 8, 16, 32:
            score = np.sqrt(heads[f"cls_{stride}"] * heads[f"obj_{stride}"]).ravel()
            cells = np.flatnonzero(score >= FACE_SCORE)
            box = heads[f"bbox_{stride}"].reshape(-1, 4)[cells]
            corner = np.stack(np.divmod(cells, scaled.shape[1] // stride)[::-1], 1)
            found.append(np.hstack([corner + box[:, :2], np.exp(box[:, 2:])]) * stride)
            scores += score[cells].tolist()
        faces = np.vstack(found) * np.tile(np.divide(image.shape[1::-1], scaled.shape[1::-1]), 2)
        corners = np.hstack([faces[:, :2] - faces[:, 2:] / 2, faces[:, 2:]])
        return np.asarray(faces[list(cv2.dnn.NMSBoxes(corners.tolist(), scores, FACE_SCORE, 0.3))])

    def embed(self, image: Array, faces: Array) -> Array:
        sizes = [(max(round(1.3 * w), 1), max(round(1.2 * h), 1)) for w, h in faces[:, 2:]]
        cuts = [cv2.getRectSubPix(image, size, face[:2].tolist()) for size, face in zip(sizes, faces, strict=True)]
        crops = np.stack([cv2.resize(cut, (CROP, CROP), interpolation=cv2.INTER_CUBIC) for cut in cuts])
        both: Array = self.embedder(np.vstack([crops, crops[:, :, ::-1]]))[0].reshape(2, len(faces), -1).sum(0)
        return np.asarray(both / np.linalg.norm(both, axis=1, keepdims=True))

    def embed_portrait(self, path: Path) -> Array | None:
        image = read(path)
        faces = self.faces(image, CLOSE_UP_PIXELS)
        return self.embed(image, faces[[faces[:, 2].argmax()]])[0] if len(faces) else None

    def link(self, image: Array, boxes: Array, portraits: dict[str, Path]) -> dict[str, int]:
        faces = self.faces(image, GROUP_PIXELS)
        known = {name: one for name, path in portraits.items() if (one := self.reference(path)) is not None}
        x, y = (faces[:, :2] / image.shape[1::-1]).T[:, :, None]
        inside = (boxes[:, 0] <= x) & (x <= boxes[:, 2]) & (boxes[:, 1] <= y) & (y <= boxes[:, 3])
        misfit = np.where(inside, abs((boxes[:, 0] + boxes[:, 2]) / 2 - x) + y - boxes[:, 1], 1e3)
        owned = [(face, box) for face, box in zip(*linear_sum_assignment(misfit), strict=True) if inside[face, box]]
        if not known or not owned:
            return {}
        distances = 1 - np.stack(list(known.values())) @ self.embed(image, faces[[face for face, _ in owned]]).T
        pairs = zip(*linear_sum_assignment(distances), strict=True)
        return {list(known)[i]: int(owned[j][1]) for i, j in pairs if distances[i, j] <= THRESHOLD}

    def mine(self, folder: Path, row: Row) -> Row:
        portraits = read_portraits(folder)
        people = identify(self.names(row["caption"]), portraits)
        if not people:
            return {"source": row["file_name"], "boxes": [], "people": []}
        image = read(folder / row["file_name"])
        boxes, features = self.people(image)
        np.save(self.out / row["file_name"].replace("/", "_"), features.astype(np.float16))
        links = self.link(image, boxes, {name: portraits[name] for name in people if name in portraits})
        linked = [{"name": name, "box": links.get(name)} for name in people]
        return {"source": row["file_name"], "boxes": boxes.tolist(), "people": linked}


def read(path: Path) -> Array:
    return np.asarray(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))


@cache
def read_portraits(folder: Path) -> dict[str, Path]:
    return {row["name"]: folder / row["file_name"] for row in read_lines(folder / "portraits.jsonl")}


miner: Miner


def start(options: argparse.Namespace, ready: Any) -> None:  # noqa: ANN401
    global miner
    miner = Miner(options)
    for row in read_lines(options.warm / "metadata.jsonl"):
        miner.mine(options.warm, row)
    ready.wait()


def mine(folder: Path, row: Row) -> Row:
    return miner.mine(folder, row)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--warm", type=Path, required=True, help="another folder, which is mined first")
    parser.add_argument("--models", type=Path, required=True, help="a folder of models, as waldo takes")
    parser.add_argument("--out", type=Path, required=True, help="the folder for converted models and box features")
    options = parser.parse_args()
    if not (options.out / "embedder.xml").exists():
        convert(options.models, options.out)
    context, cores = multiprocessing.get_context("spawn"), len(os.sched_getaffinity(0))
    ready = context.Barrier(cores + 1)
    with context.Pool(cores, start, (options, ready)) as pool:
        ready.wait(timeout=300)
        started = time.perf_counter()
        rows = read_lines(options.folder / "metadata.jsonl")
        mined = pool.starmap(mine, [(options.folder, row) for row in rows], CHUNK)
        seconds = time.perf_counter() - started
    precision = ov.Core().get_property("CPU", "INFERENCE_PRECISION_HINT").get_type_name()
    print(*map(json.dumps, [*mined, {"seconds": seconds, "precision": precision}]), sep="\n")


if __name__ == "__main__":
    main()
