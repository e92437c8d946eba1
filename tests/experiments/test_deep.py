import numpy as np
import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("rtdl_revisiting_models")

from evofeat.experiments.methods import METHODS  # noqa: E402
from evofeat.experiments.methods.deep import DCNv2  # noqa: E402


def build(name, **changes):
    return METHODS[name].build(0, **{**METHODS[name].settings, **changes})


def test_cross_layers_follow_the_published_formula():
    net = DCNv2(3, 2, blocks=1, width=4, dropout=0.0, crosses=2).requires_grad_(False)
    net.deep = torch.nn.Identity()
    row = torch.tensor([0.5, -1.0, 2.0])
    x = x0 = net.embed.weight.numpy() @ row.numpy() + net.embed.bias.numpy()
    for layer in net.crosses:
        x = x0 * (layer.weight.numpy() @ x + layer.bias.numpy()) + x
    np.testing.assert_allclose(net(row[None])[0], x, atol=1e-5)


def test_early_stopping_restores_the_best_epoch_and_leaves_torch_as_it_was():
    random = np.random.RandomState(0)
    X, y = random.normal(size=(129, 5)), random.randint(2, size=129)
    before = torch.get_num_threads(), torch.get_rng_state().tolist()
    stopped = build("resnet", patience=3).fit(X[:97], y[:97], (X[97:], y[97:]))
    assert stopped.rounds_ < 20
    again = build("resnet", rounds=stopped.rounds_).fit(X[:97], y[:97])
    np.testing.assert_array_equal(stopped.predict_proba(X), again.predict_proba(X))
    assert (torch.get_num_threads(), torch.get_rng_state().tolist()) == before


def test_the_transformer_takes_a_wide_table_within_its_limit_on_work():
    X = np.random.RandomState(0).normal(size=(40, 100))
    model = build("ft-transformer", max_cells=8000).fit(X, np.arange(40) % 3)
    assert model.rounds_ == 2
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)
