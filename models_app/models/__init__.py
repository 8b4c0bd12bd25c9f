from models_app.models.rehearsals import Rehearsal
from models_app.models.styles import ModelStyle
from models_app.models.trained import Inspection, Prediction, SeenPhoto, TrainedModel

__all__ = ["Inspection", "ModelStyle", "Prediction", "Rehearsal", "SeenPhoto", "TrainedModel"]
