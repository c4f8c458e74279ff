"""FaceNet in plain PyTorch, with its batch norms left in place, to check waldo's against."""

import torch
import torch.nn.functional as F
from torch import Tensor


class FaceNet:
    """Inception-ResNet-v1 on a state dict."""

    def __init__(self, state: dict[str, Tensor]) -> None:
        self.state = state

    def norm(self, x: Tensor, name: str) -> Tensor:
        mean, variance, weight, bias = (
            self.state[f"{name}.{part}"] for part in ("running_mean", "running_var", "weight", "bias")
        )
        return F.batch_norm(x, mean, variance, weight, bias, eps=1e-3)

    def conv(self, x: Tensor, name: str, stride: int = 1, padding: str = "same") -> Tensor:
        x = F.conv2d(x, self.state[f"{name}.conv.weight"], None, stride, padding)
        return self.norm(x, f"{name}.bn").relu()

    def halve(self, x: Tensor, name: str) -> Tensor:
        return self.conv(x, name, 2, "valid")

    def chain(self, x: Tensor, name: str, length: int) -> Tensor:
        for i in range(length):
            x = self.conv(x, f"{name}.{i}")
        return x

    def block(self, x: Tensor, name: str, scale: float, *lengths: int) -> Tensor:
        chains = [self.chain(x, f"{name}.branch{i + 1}", length) for i, length in enumerate(lengths)]
        joined = torch.cat([self.conv(x, f"{name}.branch0"), *chains], 1)
        return x + scale * F.conv2d(joined, self.state[f"{name}.conv2d.weight"], self.state[f"{name}.conv2d.bias"])

    def __call__(self, x: Tensor) -> Tensor:
        x = self.conv(self.conv(self.halve(x, "conv2d_1a"), "conv2d_2a", padding="valid"), "conv2d_2b")
        x = self.conv(F.max_pool2d(x, 3, 2), "conv2d_3b")
        x = self.halve(self.conv(x, "conv2d_4a", padding="valid"), "conv2d_4b")
        for i in range(5):
            x = self.block(x, f"repeat_1.{i}", 0.17, 2, 3).relu()
        deep = self.halve(self.chain(x, "mixed_6a.branch1", 2), "mixed_6a.branch1.2")
        x = torch.cat([self.halve(x, "mixed_6a.branch0"), deep, F.max_pool2d(x, 3, 2)], 1)
        for i in range(10):
            x = self.block(x, f"repeat_2.{i}", 0.1, 3).relu()
        branches = [
            self.halve(self.chain(x, f"mixed_7a.branch{i}", length), f"mixed_7a.branch{i}.{length}")
            for i, length in enumerate((1, 1, 2))
        ]
        x = torch.cat([*branches, F.max_pool2d(x, 3, 2)], 1)
        for i in range(5):
            x = self.block(x, f"repeat_3.{i}", 0.2, 3).relu()
        x = self.block(x, "block8", 1, 3).mean((2, 3))
        return F.normalize(self.norm(F.linear(x, self.state["last_linear.weight"]), "last_bn"))
