package siglip

import "waldo/internal/model/torch"

const (
	depth   = 12
	heads   = 12
	epsilon = 1e-6
)

// A visionTower is a vision transformer, whose patches are pooled by attention.
type visionTower struct {
	Patches   torch.Linear    `weights:"embeddings.patch_embedding"`
	Positions torch.Param     `weights:"embeddings.position_embedding.weight"`
	Encoder   encoder         `weights:"encoder"`
	Norm      torch.LayerNorm `weights:"post_layernorm"`
	Probe     torch.Param     `weights:"head.probe"`
	Pooling   attention       `weights:"head.attention"`
	HeadNorm  torch.LayerNorm `weights:"head.layernorm"`
	Head      mlp             `weights:"head.mlp"`
}

// forward takes [count, side, side, 3] values from 0 to 255.
func (v *visionTower) forward(pictures torch.Tensor) torch.Tensor {
	s, count := pictures.Scope(), pictures.Shape()[0]
	x := pictures.Scale(2.0/255).Shift(-1).Reshape(count, patches, patchSide, patches, patchSide, 3)
	x = x.Permute(0, 1, 3, 5, 2, 4).Reshape(count, patches*patches, -1)
	x = v.Norm.Forward(v.Encoder.forward(v.Patches.Forward(x).Add(s.Use(v.Positions))), epsilon)
	pooled := v.Pooling.forward(s.Zeros(count, 1, Width).Add(s.Use(v.Probe)), x)
	return pooled.Add(v.Head.forward(v.HeadNorm.Forward(pooled, epsilon))).Reshape(count, Width)
}

// A textTower sums a phrase up in its last position.
type textTower struct {
	Tokens    torch.Embedding `weights:"embeddings.token_embedding"`
	Positions torch.Param     `weights:"embeddings.position_embedding.weight"`
	Encoder   encoder         `weights:"encoder"`
	Norm      torch.LayerNorm `weights:"final_layer_norm"`
	Head      torch.Linear    `weights:"head"`
}

// forward takes phraseTokens ids for each phrase.
func (t *textTower) forward(s *torch.Scope, tokens []int) torch.Tensor {
	x := t.Tokens.Lookup(s, tokens).Reshape(-1, phraseTokens, Width).Add(s.Use(t.Positions))
	last := t.Encoder.forward(x).Narrow(1, phraseTokens-1, 1).Reshape(-1, Width)
	return t.Head.Forward(t.Norm.Forward(last, epsilon)).Float()
}

type encoder struct {
	Blocks [depth]struct {
		AttentionNorm torch.LayerNorm `weights:"layer_norm1"`
		Attention     attention       `weights:"self_attn"`
		MLPNorm       torch.LayerNorm `weights:"layer_norm2"`
		MLP           mlp             `weights:"mlp"`
	} `weights:"layers"`
}

func (e *encoder) forward(x torch.Tensor) torch.Tensor {
	return torch.Fold(x, depth, func(i int, x torch.Tensor) torch.Tensor {
		b := &e.Blocks[i]
		normed := b.AttentionNorm.Forward(x, epsilon)
		x = x.Add(b.Attention.forward(normed, normed))
		return x.Add(b.MLP.forward(b.MLPNorm.Forward(x, epsilon)))
	})
}

type attention struct {
	Query torch.Linear `weights:"q_proj"`
	Key   torch.Linear `weights:"k_proj"`
	Value torch.Linear `weights:"v_proj"`
	Out   torch.Linear `weights:"out_proj"`
}

func (a *attention) forward(queries, x torch.Tensor) torch.Tensor {
	return a.Out.Forward(torch.Attend(a.Query.Forward(queries), a.Key.Forward(x), a.Value.Forward(x), heads, nil, 0))
}

type mlp struct {
	Up   torch.Linear `weights:"fc1"`
	Down torch.Linear `weights:"fc2"`
}

func (m *mlp) forward(x torch.Tensor) torch.Tensor {
	return m.Down.Forward(m.Up.Then(torch.TanhGELU, x))
}
