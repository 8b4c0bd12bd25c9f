"""The Django project: settings, root URLs, dashboard, reports, exports and server commands."""

__version__ = "0.1.0"
