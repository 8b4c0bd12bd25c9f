"""The admin's sidebar and primary colour, in Unfold's format."""

from typing import Any


def _build_sidebar_item(title: str, icon: str, url: str, **options: Any) -> dict[str, Any]:
    return {"title": title, "icon": icon, "link": url, **options}


SIDEBAR = [
    {
        "items": [
            _build_sidebar_item("Home", "home", "/admin/"),
            _build_sidebar_item("Data sets", "photo_library", "/admin/psychophysics/dataset/"),
            _build_sidebar_item("Studies", "science", "/admin/psychophysics/study/"),
            _build_sidebar_item("Models", "network_node", "/admin/models_app/trainedmodel/"),
            _build_sidebar_item("Experiments", "table_chart", "/admin/experiments/"),
            _build_sidebar_item("Participants", "person", "/admin/psychophysics/participant/"),
            _build_sidebar_item("API", "key", "/admin/api-token/"),
            _build_sidebar_item("Jobs", "pending_actions", "/admin/psychophysics/job/"),
            _build_sidebar_item(
                "Researchers",
                "group",
                "/admin/auth/user/",
                permission=lambda request: request.user.is_superuser,
            ),
        ]
    }
]


PRIMARY_COLOURS = {
    "50": "#eff7fe",
    "100": "#dcedfc",
    "200": "#bcdcf8",
    "300": "#93c8f4",
    "400": "#6db6f0",
    "500": "#2f8bd6",
    "600": "#0b63a8",
    "700": "#0a548e",
    "800": "#0b4572",
    "900": "#0c3a5e",
    "950": "#08253e",
}
