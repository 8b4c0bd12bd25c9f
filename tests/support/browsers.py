"""Find or install the browsers that the tests drive: `python -m tests.support.browsers`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

CHROMIUM_NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
DEBIAN_PACKAGES = ("chromium", "firefox-esr", "mesa-vulkan-drivers", "libvulkan1")


def find_installed_chromium():
    """Return the system Chromium's path, or None to make Playwright use its own download."""
    return next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)


def has_chromium():
    from playwright.sync_api import sync_playwright

    if find_installed_chromium():
        return True
    with sync_playwright() as playwright:
        return Path(playwright.chromium.executable_path).exists()


def main():
    has_firefox = shutil.which("firefox") or shutil.which("firefox-esr")
    if not (has_chromium() and has_firefox) and os.geteuid() == 0 and shutil.which("apt-get"):
        subprocess.run(["apt-get", "update", "-qq"])
        subprocess.run(["apt-get", "install", "-qqy", "--no-install-recommends", *DEBIAN_PACKAGES])
    if not has_chromium():
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"])
    if not has_chromium():
        sys.exit(f"The tests need a browser: sudo apt-get install {' '.join(DEBIAN_PACKAGES)}")


if __name__ == "__main__":
    main()
