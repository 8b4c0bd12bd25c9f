"""Admin pages for models. Importing a module here registers it with the admin."""

from models_app.admin import trained_models  # noqa: F401
