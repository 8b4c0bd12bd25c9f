"""Settings, all taken from the environment. docs/settings.md lists the variables."""

from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext
from django.http.request import split_domain_port
from django.utils.csp import CSP
from environ import Env
from platformdirs import user_data_path

from tachisto import __version__, admin_theme, environment
from tachisto.environment import get_or_create_secret_key
from tachisto.serving import QUEUES

django_stubs_ext.monkeypatch()
env = Env()

HOME = Path(env.str("TACHISTO_HOME", "") or user_data_path("tachisto")).expanduser().resolve()
HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
SECRET_KEY = get_or_create_secret_key(HOME)
DEBUG = False
VERSION = __version__

# A wheel carries templates and static files inside this package; a checkout has them beside it.
_package_directory = Path(__file__).parent
_asset_directory = (
    _package_directory if (_package_directory / "templates").is_dir() else _package_directory.parent
)

PUBLIC_URL = environment.parse_public_url(env.str("TACHISTO_URL", ""))
TRUSTED_PROXIES = env.str("TACHISTO_PROXIES", "127.0.0.1,::1")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(split_domain_port(urlsplit(PUBLIC_URL).netloc)[0])
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https:"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    SECURE_REDIRECT_EXEMPT = ["^health$"]
    SECURE_HSTS_SECONDS = 30 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "tachisto",
    "unfold",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "rest_framework",
    "rest_framework.authtoken",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "django_tasks_db",
    "psychophysics",
    "models_app",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "tachisto.middleware.body_limit.reject_large_bodies",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "tachisto.middleware.form_guard.middleware.FormGuardMiddleware",
]
# A cookie would be lost with the response that a browser abandons when a form is sent twice.
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
# django-unfold needs both UNSAFE sources: Alpine.js evaluates its attributes as code, and the
# theme is a <style> element without a nonce. Inline scripts and on* attributes stay blocked.
SECURE_CSP = {
    "default-src": [CSP.NONE],
    "script-src": [CSP.SELF, CSP.UNSAFE_EVAL],
    "style-src": [CSP.SELF, CSP.UNSAFE_INLINE],
    "img-src": [CSP.SELF, "data:", "blob:"],
    "font-src": [CSP.SELF],
    "connect-src": [CSP.SELF],
    "form-action": [CSP.SELF],
    "base-uri": [CSP.NONE],
    "frame-ancestors": [CSP.NONE],
}
ROOT_URLCONF = "tachisto.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_asset_directory / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

DATABASES = {"default": environment.build_database_settings(env.str("DATABASE_URL", ""), HOME)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
STORAGES = {
    "default": environment.build_storage_settings(env.str("TACHISTO_S3_BUCKET", ""), HOME),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
TASKS = {"default": {"BACKEND": "django_tasks_db.DatabaseBackend", "QUEUES": QUEUES}}
if REDIS_URL := env.str("REDIS_URL", ""):
    environment.require_module("django_tasks_rq", "redis", "REDIS_URL")
    INSTALLED_APPS.append("django_rq")
    TASKS["default"]["BACKEND"] = "django_tasks_rq.RQBackend"
    RQ_QUEUES = {name: {"URL": REDIS_URL, "DEFAULT_TIMEOUT": -1} for name in QUEUES}
    RQ_SHOW_ADMIN_LINK = False

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [_asset_directory / "static"]
WHITENOISE_USE_FINDERS = True

USE_TZ = True
TIME_ZONE = "UTC"
LANGUAGE_CODE = "en"
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"

REST_FRAMEWORK = {
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAdminUser"],
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Tachisto",
    "VERSION": VERSION,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

UNFOLD = {
    "SITE_TITLE": "Tachisto",
    "SITE_HEADER": "Tachisto",
    "SITE_URL": None,
    "SITE_SYMBOL": "center_focus_strong",
    "SITE_FAVICONS": [{"rel": "icon", "href": f"{STATIC_URL}pages/icon.svg"}],
    "STYLES": [f"{STATIC_URL}pages/pages.css"],
    "SCRIPTS": [f"{STATIC_URL}pages/forms.js", f"{STATIC_URL}pages/file-inputs.js"],
    "COLORS": {"primary": admin_theme.PRIMARY_COLOURS},
    "SIDEBAR": {"navigation": admin_theme.SIDEBAR},
    "DASHBOARD_CALLBACK": "tachisto.dashboard.views.home.build_home_context",
    # Imported before the site exists, so not from tachisto.admin, whose pages would miss it.
    "LOGIN": {"form": "tachisto.login.LoginForm"},
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "loggers": {
        "django.request": {"level": "ERROR"},
        "django.tasks": {"level": "WARNING"},
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
}
