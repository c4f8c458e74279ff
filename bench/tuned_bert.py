"""BERT's encoder as someone who had profiled it on a CPU would write it in PyTorch, for the tuned training peer."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.modeling_outputs import BaseModelOutput
from transformers.models.bert.modeling_bert import BertEncoder, BertLayer

HEADS, HEAD_WIDTH, DROPOUT = 12, 64, 0.1


def dropout(x: Tensor, training: bool) -> Tensor:
    """PyTorch's own dropout draws a number for each element on one thread. This makes one draw serve four."""
    if not training:
        return x
    draws = torch.randint(-(2**63), 2**63 - 1, (x.numel() // 4,)).view(torch.int16).view(x.shape)
    return x * (draws >= round((DROPOUT - 0.5) * 2**16)) * (1 / (1 - DROPOUT))


class Block(nn.Module):
    """One product gives the queries, keys and values. Attention is written out, which is faster on short captions."""

    def __init__(self, layer: BertLayer) -> None:
        super().__init__()
        attention = layer.attention.self
        parts = attention.query, attention.key, attention.value
        self.weight = nn.Parameter(torch.cat([part.weight.detach() for part in parts]))
        self.bias = nn.Parameter(torch.cat([part.bias.detach() for part in parts]))
        self.mix, self.mix_norm = layer.attention.output.dense, layer.attention.output.LayerNorm
        self.up, self.down, self.norm = layer.intermediate.dense, layer.output.dense, layer.output.LayerNorm

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        projected = functional.linear(x, self.weight, self.bias)
        query, key, value = projected.unflatten(2, (3, HEADS, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)  # type: ignore[no-untyped-call]
        weights = (query @ key.mT * HEAD_WIDTH**-0.5 + mask).softmax(-1)
        context = (dropout(weights, self.training) @ value).transpose(1, 2).flatten(2)
        x = self.mix_norm(x + dropout(self.mix(context), self.training))
        out: Tensor = self.norm(x + dropout(self.down(functional.gelu(self.up(x))), self.training))
        return out


class Encoder(nn.Module):
    def __init__(self, encoder: BertEncoder, compiled: bool) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(Block(layer) for layer in encoder.layer if isinstance(layer, BertLayer))
        # The blocks share one compilation. The compiler's own random numbers are slower than PyTorch's.
        for block in self.blocks if compiled else []:
            block.compile(dynamic=True, options={"fallback_random": True})

    def forward(self, x: Tensor, attention_mask: Tensor) -> BaseModelOutput:
        for block in self.blocks:
            x = block(x, attention_mask)
        return BaseModelOutput(last_hidden_state=x)  # type: ignore[arg-type]
