"""The detector baseline: the class of the detection that best overlaps the box."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageDraw
from safetensors.torch import load, save
from torch import Tensor
from torchvision.ops import box_convert, generalized_box_iou
from transformers import DetrConfig, DetrForObjectDetection
from transformers.utils import logging

from models_app.observers import hardware
from models_app.observers.backbones.networks import Backbone
from models_app.observers.backbones.weights import fetch_pretrained_file
from models_app.observers.base import CacheStore, ModelInput, Observer, Panel, Probabilities
from models_app.observers.config import DetectorSettings
from models_app.observers.transforms import get_target_box
from psychophysics.stimuli.canvas import get_corners

UNUSED_CLASS = "N/A"


class Detr(Backbone):
    def __init__(self, repository: str) -> None:
        super().__init__()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        config_values = json.loads(fetch_pretrained_file(repository, "config.json").read_text())
        config = DetrConfig(**{**config_values, "use_pretrained_backbone": False})
        self.network = DetrForObjectDetection.from_pretrained(
            fetch_pretrained_file(repository).parent, config=config, use_safetensors=True
        )
        labels = config_values["id2label"]
        self.class_names = {int(i): name for i, name in labels.items() if name != UNUSED_CLASS}

    @torch.no_grad()
    def detect_objects(self, image: Image.Image) -> dict[str, Tensor]:
        with hardware.use_mixed_precision(True):
            outputs = self.network(self.preprocess_images([image]))
        scores = outputs.logits[0].float().softmax(1)[:, list(self.class_names)]
        boxes = box_convert(outputs.pred_boxes[0].float(), "cxcywh", "xyxy")
        return {"scores": scores.cpu().contiguous(), "boxes": boxes.cpu().contiguous()}


class Detector(Observer):
    settings: DetectorSettings

    def __init__(
        self, settings: Any, categories: Sequence[str], seed: int, store: CacheStore
    ) -> None:
        self.detr = Detr(settings.repository).to(hardware.get_device()).eval()
        super().__init__(settings, list(self.detr.class_names.values()), seed, store)

    def predict(self, model_inputs: Sequence[ModelInput]) -> list[Probabilities]:
        return [self._select_detection(model_input)[0] for model_input in model_inputs]

    def visualise(self, model_input: ModelInput) -> list[Panel]:
        probabilities, box = self._select_detection(model_input)
        image = model_input.load_image(model_input.image_frame).copy()
        ImageDraw.Draw(image).rectangle(box, outline="#e69f00", width=1 + image.width // 200)
        return [Panel("Answer", {"The nearest detection": image}, probabilities)]

    def _select_detection(self, model_input: ModelInput) -> tuple[Probabilities, list[float]]:
        """Return the probabilities and box of the confident detection with the highest GIoU.

        Generalised IoU also ranks boxes that miss the target, so there is always an answer.
        """
        detections = self._get_detections(model_input)
        target = model_input.timeline.box or get_target_box(
            model_input.load_image(model_input.image_frame), None, model_input.padding_colour
        )
        boxes = detections["boxes"] * torch.tensor(model_input.size).repeat(2)
        overlap = generalized_box_iou(boxes, torch.tensor([get_corners(target)]).float())[:, 0]
        confidence = detections["scores"].amax(1)
        overlap[confidence < confidence.max().clamp(max=self.settings.least_confidence)] = -np.inf
        scores = detections["scores"][overlap.argmax()]
        probabilities = dict(zip(self.categories, (scores / scores.sum()).tolist(), strict=True))
        return probabilities, boxes[overlap.argmax()].tolist()

    def _get_detections(self, model_input: ModelInput) -> dict[str, Tensor]:
        frame, max_side_px = model_input.image_frame, self.settings.longest_px
        cache_key = f"detections/{self.settings.repository}/{max_side_px}/{frame.file}.safetensors"
        if not self.store.has(cache_key):
            scale = max_side_px / max(model_input.size)
            width, height = (round(scale * length) for length in model_input.size)
            image = model_input.load_image(frame).resize((width, height), Image.Resampling.BICUBIC)
            self.store.put(cache_key, save(self.detr.detect_objects(image)))
        return load(self.store.get(cache_key))
