"""The deep baselines in PyTorch: MLP, ResNet and FT-Transformer from rtdl, and DCN V2."""

import copy
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import rtdl_revisiting_models as rtdl
import torch
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn

from evofeat.baselines import MIN_PROGRESS, Iterative, Weighted

#: On wider tables the transformer attends to this many learnt mixtures of the columns (Linformer).
MAX_TOKENS = 32


def _mlp(inputs: int, classes: int, blocks: int, width: int, dropout: float) -> nn.Module:
    return rtdl.MLP(d_in=inputs, d_out=classes, n_blocks=blocks, d_block=width, dropout=dropout)


def _resnet(inputs: int, classes: int, blocks: int, width: int, dropout: float) -> nn.Module:
    return rtdl.ResNet(
        d_in=inputs,
        d_out=classes,
        n_blocks=blocks,
        d_block=width,
        d_hidden_multiplier=2.0,
        dropout1=dropout,
        dropout2=0.0,
    )


class DCNv2(nn.Module):
    """The stacked form of Wang et al.'s network: cross layers x0 * (W x + b) + x, then an MLP."""

    def __init__(
        self, inputs: int, classes: int, blocks: int, width: int, dropout: float, crosses: int
    ) -> None:
        super().__init__()
        self.embed = nn.Linear(inputs, width)
        self.crosses = nn.ModuleList(nn.Linear(width, width) for _ in range(crosses))
        self.deep = _mlp(width, classes, blocks, width, dropout)

    def forward(self, x: Tensor) -> Tensor:
        x = first = self.embed(x)
        for cross in self.crosses:
            x = first * cross(x) + x
        return self.deep(x)


class FTTransformer(rtdl.FTTransformer):
    """rtdl's model with every column taken as a number, as the other methods take them."""

    def __init__(self, inputs: int, classes: int, blocks: int, width: int, dropout: float) -> None:
        options = self.get_default_kwargs(blocks) | {
            "d_block": width,
            "attention_n_heads": 4,
            "attention_dropout": 0.0,  # on a CPU, drawing its masks costs more than attention
            "ffn_dropout": dropout,
            "_is_default": False,
        }
        if inputs > MAX_TOKENS:
            options["linformer_kv_compression_ratio"] = MAX_TOKENS / inputs
            options["linformer_kv_compression_sharing"] = "headwise"
        super().__init__(n_cont_features=inputs, cat_cardinalities=[], d_out=classes, **options)

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x, None)


ARCHITECTURES: dict[str, Any] = {
    "mlp": _mlp,
    "resnet": _resnet,
    "dcn-v2": DCNv2,
    "ft-transformer": FTTransformer,
}


@contextmanager
def _one_thread() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


class Network(Iterative):
    """A network trained by AdamW on z-scored inputs, on a GPU if there is one. Rounds are epochs.

    `max_cells` limits the epochs so that at most that many table cells pass through training.
    """

    def __init__(
        self,
        seed: int,
        architecture: str,
        learning_rate: float,
        weight_decay: float,
        max_cells: int | None = None,
        **options: Any,
    ) -> None:
        super().__init__(seed, **options)
        self.architecture, self.max_cells = ARCHITECTURES[architecture], max_cells
        self.learning_rate, self.weight_decay = learning_rate, weight_decay
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")

    def _train(self, train: Weighted, watch: Weighted | None) -> int:
        self.scaler = StandardScaler().fit(train[0])
        epochs = self.rounds
        if self.max_cells:
            epochs = min(epochs, math.ceil(self.max_cells / train[0].size))
        with _one_thread(), torch.random.fork_rng():
            torch.manual_seed(self.seed)
            self.net = self.architecture(train[0].shape[1], self.classes, **self.options)
            self.net.to(self.device)
            best_loss, best_epoch, best_state = math.inf, 0, None
            for epoch in self._epochs(train, epochs):
                if not (watch and self.patience):
                    continue
                X, y, weights = watch
                chance = self._probabilities(X)[np.arange(len(y)), y]
                loss = np.average(-np.log(chance.clip(1e-15)), weights=weights)
                if loss < best_loss - MIN_PROGRESS:
                    best_loss, best_epoch = loss, epoch
                    best_state = copy.deepcopy(self.net.state_dict())
                elif epoch - best_epoch >= self.patience:
                    break
        if best_state is not None:
            self.net.load_state_dict(best_state)
        return best_epoch or epochs

    def _epochs(self, train: Weighted, epochs: int) -> Iterator[int]:
        """Train, yielding the number of each finished epoch."""
        X, y = self._inputs(train[0]), torch.as_tensor(train[1], device=self.device)
        weights = torch.as_tensor(train[2], dtype=torch.float32, device=self.device)
        groups = getattr(self.net, "make_parameter_groups", self.net.parameters)()
        optimizer = torch.optim.AdamW(
            groups, lr=self.learning_rate, weight_decay=self.weight_decay, fused=True
        )
        # Batches of 32 to 128 rows, all of about one size: batch norm fails on a lone last row.
        batches = math.ceil(len(y) / min(128, max(32, len(y) // 12)))
        for epoch in range(1, epochs + 1):
            self.net.train()
            for rows in torch.randperm(len(y), device=self.device).tensor_split(batches):
                losses = nn.functional.cross_entropy(self.net(X[rows]), y[rows], reduction="none")
                optimizer.zero_grad()
                (losses * weights[rows]).mean().backward()
                optimizer.step()
            yield epoch

    def _inputs(self, X: np.ndarray) -> Tensor:
        scaled = (X - self.scaler.mean_) / self.scaler.scale_
        return torch.as_tensor(scaled, dtype=torch.float32, device=self.device)

    def _probabilities(self, X: np.ndarray) -> np.ndarray:
        self.net.eval()
        with _one_thread(), torch.no_grad():
            logits = torch.cat([self.net(batch) for batch in self._inputs(X).split(256)])
            return logits.double().softmax(dim=1).cpu().numpy()
