"""A model's learning curves. Its page is in `models_app`, which cannot import the charts."""

from typing import Any

from django import template

from models_app.models import TrainedModel

METRIC_TITLES = {"loss": "Training loss", "validation_accuracy": "Validation accuracy"}

register = template.Library()


@register.inclusion_tag("models/learning_curves.html")
def render_learning_curves(model: TrainedModel) -> dict[str, Any]:
    from tachisto.reports.charts import build_learning_curve_chart, serialize_chart

    charts, cards = {}, []
    for metric, title in METRIC_TITLES.items():
        if chart := build_learning_curve_chart(model, metric, title):
            charts[metric] = serialize_chart(chart)
            last_value = [row[metric] for row in model.curves if row[metric] is not None][-1]
            caption = f"Last epoch: {last_value:.3f}."
            cards.append((metric, charts[metric], f"{title} by epoch", caption))
    return {"charts": charts, "cards": cards}
