"""What OpenCV and PyTorch make of faces, for the Go tests to compare with.

Usage: face_reference.py yunet|facenet|checkpoints, with a JSON question on standard input.
"""

import base64
import json
import sys
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from facenet import FaceNet

Message = dict[str, Any]


def pixels_of(image: Message) -> NDArray[np.uint8]:
    pixels = np.frombuffer(bytearray(base64.b64decode(image["Pixels"])), np.uint8)
    return pixels.reshape(image["Height"], image["Width"], 3)


def yunet(question: Message) -> list[list[float]]:
    """Give each face's box, landmarks and score, in pixels."""
    image = np.ascontiguousarray(pixels_of(question["Image"])[..., ::-1])
    detector = cv2.FaceDetectorYN.create(question["Model"], "", (image.shape[1], image.shape[0]), question["Score"])
    return [[float(value) for value in face] for face in detector.detect(image)[1]]


def facenet(question: Message) -> list[list[float]]:
    """Embed each crop together with its mirror image."""
    network = FaceNet(torch.load(question["Model"]))
    crops = torch.from_numpy(np.stack([pixels_of(crop) for crop in question["Crops"]]))
    x = (crops.permute(0, 3, 1, 2).float() - 127.5) / 128
    return torch.nn.functional.normalize(network(x) + network(x.flip(3))).tolist()


def checkpoints(question: Message) -> None:
    """Save FaceNet in the old format, with its filters as views in TensorFlow's order, and again with a fault."""
    state = torch.load(question["Model"])
    views = {name: t.permute(2, 3, 1, 0).contiguous().permute(3, 2, 0, 1) for name, t in state.items() if t.dim() == 4}
    torch.save(state | views, question["Old"], _use_new_zipfile_serialization=False)
    torch.save(state | {"repeat_2.4.conv2d.weight": -state["repeat_2.4.conv2d.weight"]}, question["Wrong"])


if __name__ == "__main__":
    answers: dict[str, Callable[[Message], object]] = {"yunet": yunet, "facenet": facenet, "checkpoints": checkpoints}
    json.dump(answers[sys.argv[1]](json.load(sys.stdin)), sys.stdout)
