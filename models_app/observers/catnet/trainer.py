"""The training loop.

Each update depends only on the seed and its index, so a resumed run equals an uninterrupted one.
"""

import math
import time
from dataclasses import dataclass

import numpy as np
import torch
from safetensors.torch import load, save
from torch import Tensor, nn
from torch.nn import functional

from models_app.observers import hardware
from models_app.observers.base import CacheStore, EpochMetrics, TrainingRun
from models_app.observers.catnet.batches import BatchLoader
from models_app.observers.config import NetworkSettings

CHECKPOINT_INTERVAL_S = 30
MIN_UPDATES_PER_EPOCH = 24  # a small data set gets smaller batches
WARM_UP_FRACTION = 0.05


@dataclass
class Trainer:
    head: nn.Module
    parameters: dict[str, nn.Parameter]  # the head's, and the backbone's trainable ones
    settings: NetworkSettings
    seed: int
    store: CacheStore
    training: TrainingRun

    def run(self, loader: BatchLoader, validation_loader: BatchLoader, category_count: int) -> None:
        batch_size = min(self.settings.batch_size, max(8, len(loader) // MIN_UPDATES_PER_EPOCH))
        updates_per_epoch = math.ceil(len(loader) / batch_size)
        update_count = updates_per_epoch * self.settings.epochs
        # Adding the log prior in training leaves the logits free of it (logit adjustment).
        class_counts = loader.labels.bincount(minlength=category_count).clamp(min=1)
        log_prior = self.settings.balance * class_counts.log().to(hardware.get_device())
        optimiser = self._create_optimiser()
        first_update, loss_sum = self._load_checkpoint(optimiser)
        last_checkpoint_s, accuracy_text = time.monotonic(), ""
        for update in range(first_update, update_count):
            epoch, batch_index = divmod(update, updates_per_epoch)
            note = f"epoch {epoch + 1} of {self.settings.epochs}{accuracy_text}"
            self.training.progress(update / update_count, note)
            if update == first_update or batch_index == 0:
                order = np.random.default_rng([self.seed, epoch]).permutation(len(loader))
            indices = torch.from_numpy(order[batch_index::updates_per_epoch].copy())
            self._set_learning_rates(optimiser, (update + 0.5) / update_count)
            generator = torch.manual_seed(self.seed * update_count + update)
            logits = self._compute_logits(loader, indices, generator, is_training=True) + log_prior
            labels = loader.labels[indices].to(logits.device).repeat(len(logits))
            loss = functional.cross_entropy(logits.flatten(0, 1), labels)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            loss_sum += loss.item()
            if batch_index == updates_per_epoch - 1:
                accuracy = self._compute_balanced_accuracy(
                    validation_loader, batch_size, update / update_count
                )
                self.training.record_epoch(
                    EpochMetrics(epoch + 1, loss_sum / updates_per_epoch, accuracy)
                )
                loss_sum = 0
                accuracy_text = "" if accuracy is None else f", validation accuracy {accuracy:.2f}"
            if time.monotonic() - last_checkpoint_s >= CHECKPOINT_INTERVAL_S:
                self._save_checkpoint(optimiser, update + 1, loss_sum)
                last_checkpoint_s = time.monotonic()
        self.head.eval()

    def _compute_logits(
        self, loader: BatchLoader, indices: Tensor, generator: torch.Generator, is_training: bool
    ) -> Tensor:
        self.head.train(is_training)
        with (
            torch.set_grad_enabled(is_training),
            hardware.use_mixed_precision(self.settings.bfloat16),
        ):
            outputs = self.head([loader.load_batch(indices)], generator)
        return torch.stack([state_name.logits for state_name in outputs]).float()

    def _compute_balanced_accuracy(
        self, loader: BatchLoader, batch_size: int, fraction: float
    ) -> float | None:
        if not len(loader):
            return None
        generator, predictions = torch.Generator().manual_seed(self.seed), []
        for indices in torch.arange(len(loader)).split(batch_size):
            self.training.progress(fraction, "validating")
            predictions.append(
                self._compute_logits(loader, indices, generator, is_training=False)[-1].argmax(1)
            )
        is_correct = (torch.cat(predictions).cpu() == loader.labels).float()
        return (loader.labels.bincount(is_correct) / loader.labels.bincount()).nanmean().item()

    def _create_optimiser(self) -> torch.optim.Optimizer:
        learning_rates = {
            "head": self.settings.learning_rate,
            "trunk": self.settings.trunk_learning_rate,
        }
        groups = [
            {"params": group_parameters, "peak": learning_rate}
            for prefix, learning_rate in learning_rates.items()
            if (
                group_parameters := [
                    parameter
                    for name, parameter in self.parameters.items()
                    if name.startswith(prefix)
                ]
            )
        ]
        return torch.optim.AdamW(groups, weight_decay=self.settings.weight_decay, fused=True)

    def _set_learning_rates(self, optimiser: torch.optim.Optimizer, fraction: float) -> None:
        scale = min(fraction / WARM_UP_FRACTION, (1 + math.cos(math.pi * fraction)) / 2)
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * (1 if self.settings.recipe == "paper" else scale)

    def _save_checkpoint(
        self, optimiser: torch.optim.Optimizer, update: int, loss_sum: float
    ) -> None:
        tensors = {"position": torch.tensor([update, loss_sum], dtype=torch.float64)}
        for name, parameter in self.parameters.items():
            tensors[name] = parameter.detach()
            tensors |= {
                f"{name}/{state_name}": value
                for state_name, value in optimiser.state.get(parameter, {}).items()
            }
        host_tensors = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
        self.store.put(self.training.checkpoint_name, save(host_tensors))

    def _load_checkpoint(self, optimiser: torch.optim.Optimizer) -> tuple[int, float]:
        if not self.store.has(self.training.checkpoint_name):
            return 0, 0.0
        tensors = load(self.store.get(self.training.checkpoint_name))
        update, loss_sum = tensors.pop("position").tolist()
        for key, tensor in tensors.items():
            name, _, state_name = key.partition("/")
            parameter = self.parameters[name]
            if state_name == "step":
                optimiser.state[parameter][state_name] = tensor.to(parameter.device, copy=True)
            elif state_name:
                optimiser.state[parameter][state_name] = torch.empty_like(parameter).copy_(tensor)
            else:
                parameter.data.copy_(tensor)
        return int(update), loss_sum
