"""torch.compile(backend="ptoc") against eager PyTorch."""

import math

import pytest
import torch
import torch.nn.functional as F
import transformers
from torch import nn

import pypto

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
TARGETS = ["cpu", "a2a3", "a5"]


@pytest.fixture(autouse=True)
def fresh():
    torch.compiler.reset()
    torch.manual_seed(0)


def compiled(model, target="cpu", **how):
    return torch.compile(model, backend="ptoc", fullgraph=True, options={"target": target}, **how)


def check(model, *args, target="cpu", tolerance=2e-5):
    with torch.no_grad():
        ours, theirs = compiled(model, target)(*args), model(*args)
    torch.testing.assert_close(ours, theirs, rtol=tolerance, atol=tolerance, equal_nan=True)


def elementwise(x, y, i, j):
    return [
        *(f(x) for f in (F.gelu, F.silu, F.elu, F.softplus, F.hardswish, F.relu6, torch.sign)),
        *(F.gelu(x, approximate="tanh"), F.leaky_relu(x, 0.1), x.clamp(max=0.5), x.round()),
        *(torch.add(x, y, alpha=2), 1 - x, 2 / y, x**2, 2**x, x.abs() ** y, x // y, x % y),
        *(x + i, i / 3, i // 3, i % 3, torch.div(i, 3, rounding_mode="trunc"), i * j, i << 2),
        *(x > i, i == j, (i > 0) & (x < 0), (i > 0) + (x < 0), ~(i > j), i.logical_or(j)),
        *(torch.where(x > 0, i, 0.5), x.masked_fill(i > 0, -math.inf).isinf(), (x * 9).long()),
        torch.where(i > 0, (i.abs().log() * 9).long(), 0),
        *(x.half() * y, x.sum() * y, x.bool(), torch.full_like(i, 7), torch.arange(1, 2, 0.25)),
    ]


def movement(x, y, i, j):
    changed = x.clone()
    changed[1:3, ::2] = 5
    changed[0] += y
    changed[changed < 0] = -1
    changed[[3, -1], [0, 2]] = y[:2]
    cube = x.reshape(5, 2, 6) + 1
    return [
        *(changed, x.t() + 1, x[1:, 2:9:3] * 1, x[-1] * 1, x.flip(0, 1), y.repeat(2, 3)),
        *(torch.cat([x, i, x[:0]]), torch.stack([x, x], 1), x.roll(2, 1), x.triu(1)),
        *(F.pad(x, (2, -1, 0, 3), value=2), F.pad(cube, (2, 1), mode="reflect")),
        *(part + 1 for part in x.split(5, 1)),
        *(
            x[i[0] % 5],
            x[:, j],
            x[i % 5, j],
            cube[i[:, 0] % 5, :, j[:5] % 6],
            F.embedding(j % 5, x),
        ),
        *(x.gather(1, i % 12), x.scatter_add(1, i % 12, x), x.index_add(1, j % 12, x)),
        cube.permute(2, 0, 1).contiguous(),
        x.reshape(5, 1, 2, 3, 2, 1).permute(4, 1, 3, 0, 5, 2).reshape(6, 10) + 1,
    ]


def reductions(x, y, i, j):
    return [
        *(x.sum(), x.sum(0), x.mean((0, 1), keepdim=True), i.sum(1), (i > 0).sum(), x.prod(1)),
        *(x.amax(1), x.min(), *x.max(1), x.argmin(), i.argmax(0), (i > 3).any(1), (i > -9).all()),
        *(x.var(1), x.std(0), x.norm(), x.cumsum(1), i.cumsum(0), x.logsumexp(1)),
        *(*x.topk(3), *x.sort(0), x.softmax(0), x.log_softmax(1), F.normalize(x)),
        *(F.layer_norm(x, [12], y, y), F.rms_norm(x, [12], y), F.cross_entropy(x, j[:5] % 12)),
    ]


@pytest.mark.parametrize("target", ["cpu", "a2a3"])
@pytest.mark.parametrize("operators", [elementwise, movement, reductions])
def test_operators(operators, target):
    integers = torch.randint(-9, 9, (5, 12)), torch.randint(-9, 9, (12,))
    check(operators, torch.randn(5, 12), torch.rand(12) + 0.5, *integers, target=target)


def test_convolutions_and_pooling():
    def layers(x, w, bias):
        return [
            F.conv2d(x, w, bias, stride=2, padding=1),
            F.conv2d(x, w[:, :2], groups=2, dilation=2),
            F.conv1d(x[:, :, 0], w[:, :, 0], padding=2),
            F.conv_transpose2d(x, w[:4], stride=2, padding=1, output_padding=1, groups=2),
            *F.max_pool2d(x.relu(), 3, 2, 1, ceil_mode=True, return_indices=True),
            F.avg_pool2d(x, 3, 2, 1, ceil_mode=True),
            F.avg_pool2d(x, 3, 1, 1, count_include_pad=False),
            F.adaptive_avg_pool2d(x, (3, 2)),
            F.interpolate(x, scale_factor=2),
            F.interpolate(x, (5, 7), mode="bilinear"),
            F.batch_norm(x, bias[:4], bias[2:].abs(), bias[1:5], bias[:4]),
            F.group_norm(x, 2, bias[:4], bias[2:]),
        ]

    check(layers, torch.randn(2, 4, 9, 10), torch.randn(6, 4, 3, 3), torch.randn(6))


@pytest.mark.parametrize("target", TARGETS)
def test_attention(target):
    def forms(q, k, v, mask):
        attend = F.scaled_dot_product_attention
        return attend(q, k, v, is_causal=True, enable_gqa=True), attend(k, k, v, mask, scale=0.3)

    mask = torch.rand(20, 20) > 0.5
    mask[3] = False
    check(forms, torch.randn(2, 4, 20, 16), *torch.randn(2, 2, 2, 20, 16), mask, target=target)


SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
SMALL |= {"intermediate_size": 48}


def llama():
    config = transformers.LlamaConfig(**SMALL, num_key_value_heads=2, vocab_size=50)
    return transformers.LlamaForCausalLM(config).eval()


@pytest.mark.parametrize("target", TARGETS)
def test_an_encoder_with_padding(target):
    model = transformers.BertModel(transformers.BertConfig(**SMALL, vocab_size=50)).eval()
    mask = (torch.arange(9) < torch.tensor([[9], [5]])).long()
    ids = torch.randint(50, (2, 9))
    check(lambda *args: model(*args).last_hidden_state, ids, mask, target=target)


def test_generating_compiles_no_program_for_each_length(monkeypatch):
    model, prompt = llama(), torch.randint(50, (1, 6))
    how = {"max_new_tokens": 12, "min_new_tokens": 12, "do_sample": False}
    how |= {"output_logits": True, "return_dict_in_generate": True}
    expected = model.generate(prompt, **how).logits
    loads, load = [], pypto._core.cache.load
    monkeypatch.setattr(pypto._core.cache, "load", lambda *args: loads.append(1) or load(*args))
    model.forward = compiled(model.forward)
    torch.testing.assert_close(model.generate(prompt, **how).logits, expected)
    assert 0 < len(loads) <= 3


@pytest.mark.filterwarnings("ignore:var.*degrees of freedom")
def test_dynamic_sizes():
    model = nn.Sequential(nn.Linear(8, 24), nn.GELU(), nn.LayerNorm(24), nn.Linear(24, 4))

    def turned(x, n):
        return x.view(x.shape[1], 2, -1).sum(1), x.var(1, correction=n).isfinite()

    def whole(x, n):
        return model(x).flatten(0, 1).mean(0) * n, torch.arange(n) + x.shape[1], *turned(x, n)

    ours = compiled(whole, dynamic=True)
    for rows, n in [(3, 5), (7, 6), (70, 90)]:
        with torch.no_grad():
            x = torch.randn(2, rows, 8)
            torch.testing.assert_close(ours(x, n), whole(x, n))


def test_dynamic_sizes_that_must_be_constants():
    ours, w = compiled(F.conv2d, dynamic=True), torch.randn(4, 2, 3, 3)
    for width, stride in (8, 2), (9, 3):
        x = torch.randn(1, 2, 7, width)
        torch.testing.assert_close(ours(x, w, None, stride), F.conv2d(x, w, None, stride))


def test_more_weights_than_one_program_takes():
    model = nn.Sequential(*(nn.LayerNorm(8) for _ in range(130)))
    for weight in model.parameters():
        nn.init.uniform_(weight, 0.5, 1)
    check(lambda x: model(x) + x, torch.randn(3, 8), tolerance=1e-3)


def test_a_convolutional_network_that_autograd_records():
    model = nn.Sequential(nn.Conv2d(2, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2)).eval()
    x = torch.randn(1, 2, 8, 8)
    torch.testing.assert_close(compiled(model)(x), model(x))


def test_bf16():
    model = nn.Sequential(nn.Linear(32, 48), nn.SiLU(), nn.Linear(48, 16)).bfloat16()
    check(model, torch.randn(9, 32).bfloat16(), tolerance=0.02)


@pytest.mark.parametrize("norm_first", [False, True])
def test_torchs_own_fused_layers(norm_first):
    layer = nn.TransformerEncoderLayer(16, 2, 24, batch_first=True, norm_first=norm_first).eval()
    padding = torch.arange(7) >= torch.tensor([[7], [4]])

    def both(x):
        return layer(x, src_key_padding_mask=padding), *layer.self_attn(x, x, x, padding)

    check(both, torch.randn(2, 7, 16))


def test_gradients():
    layer = nn.TransformerEncoderLayer(16, 2, 24, dropout=0, activation="gelu", batch_first=True)
    x = torch.randn(2, 7, 16, requires_grad=True)
    ours, theirs = (
        torch.autograd.grad(model(x).sin().sum(), [x, *layer.parameters()])
        for model in (compiled(layer), layer)
    )
    torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-4)


def test_strides_views_and_writes_are_as_in_eager_mode():
    def model(turned, scattered, counter):
        counter.add_(1)
        result = turned * 2 + scattered
        return result, result[1:], scattered[0]

    args = torch.randn(6, 4).t(), torch.randn(4, 12)[:, ::2]
    ours, theirs = compiled(model)(*args, counter := torch.zeros(())), model(*args, torch.zeros(()))
    torch.testing.assert_close(ours, theirs, check_stride=True)
    assert counter == 1
    assert ours[1].data_ptr() == ours[0][1].data_ptr()
    assert ours[2].data_ptr() == args[1].data_ptr()


def test_values_are_compared_at_the_models_lines():
    def model(x):
        shifted = x - 2
        return shifted.log() * 3

    finding = pypto.debug.compare(compiled(model), torch.rand(4, 4))
    assert finding.location.line == model.__code__.co_firstlineno + 2
    assert (finding.kind, finding.value.name) == ("nan", "log")


def test_the_options_around_a_call_apply():
    model, x = torch.compile(lambda x: x @ x, backend="ptoc"), torch.randn(64, 64)
    with pypto.options(target="a5"):
        assert pypto.toolkit.model(model, x).latency_us > 0


@pytest.mark.parametrize(
    ("model", "error", "message"),
    [
        (lambda x, i: torch.lgamma(x), pypto.UnsupportedError, "aten.lgamma.default is not"),
        (lambda x, i: x.double() + 1, pypto.UnsupportedError, "torch.float64 are not supported"),
        (lambda x, i: i * i, pypto.RunError, "an int64 value is not between"),
        (lambda x, i: x[i], pypto.RunError, "100000"),
    ],
)
def test_what_cannot_be_done_is_an_error_at_the_models_line(model, error, message):
    with pytest.raises(error, match=message) as raised:
        compiled(model)(torch.rand(4), torch.tensor([1, 100000]))
    assert raised.value.location[:2] == (__file__, model.__code__.co_firstlineno)
