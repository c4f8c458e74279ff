"""Time PyTorch on the training step that gpucheck times: BERT-base's encoder, on 32 sequences of 32 tokens."""

import argparse
import time

import torch
from torch import nn

SEQUENCES, LENGTH, WIDTH = 32, 32, 768


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--device", default="cuda")
    options = parser.parse_args()
    steps, device = options.steps, torch.device(options.device)
    mixed = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    layers = [nn.TransformerEncoderLayer(WIDTH, 12, 4 * WIDTH, activation="gelu", batch_first=True) for _ in range(12)]
    for layer in layers:
        layer.dropout.p = 0  # BERT has none inside its feed-forward part.
    encoder = nn.Sequential(*layers).to(device)
    optimizer = torch.optim.AdamW(encoder.parameters(), 1e-5, fused=True)
    tokens = torch.randn(SEQUENCES, LENGTH, WIDTH, device=device)
    times = []
    for _ in range(steps + 2):
        with torch.autocast(device.type, torch.bfloat16, enabled=mixed):
            loss = (encoder(tokens) * tokens).sum() * 1e-4
        loss.backward()
        nn.utils.clip_grad_norm_(encoder.parameters(), 5).item()
        optimizer.step()
        optimizer.zero_grad()
        times.append(time.perf_counter())
    print(f"PyTorch on {device} (bfloat16: {mixed}): {steps * SEQUENCES / (times[-1] - times[1]):.1f} samples a second")


if __name__ == "__main__":
    main()
