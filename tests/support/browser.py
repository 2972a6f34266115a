"""Points pytest-playwright at the Chromium on PATH, if there is one.

Run as a module, it installs Chromium when neither the machine nor Playwright has it.
"""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

PROGRAM_NAMES = ("chromium", "chromium-browser", "google-chrome")


def chromium_on_path():
    return next(filter(None, map(shutil.which, PROGRAM_NAMES)), None)


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    return browser_type_launch_args | {"executable_path": chromium_on_path()}


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Browser tests go last: Playwright leaves an event loop running, in which no job can start its own."""
    items.sort(key=lambda item: "playwright" in item.fixturenames)


def has_chromium():
    if chromium_on_path():
        return True
    with sync_playwright() as playwright:
        return Path(playwright.chromium.executable_path).exists()


def install_chromium():
    playwright = [sys.executable, "-m", "playwright", "install", "chromium"]
    installers = [playwright]
    if os.geteuid() == 0 and shutil.which("apt-get"):
        # Debian's package brings its system libraries. Ubuntu's is only a stub for a snap.
        installers = [[*playwright, "--with-deps"]]
        if platform.freedesktop_os_release()["ID"] == "debian":
            installers.insert(0, ["sh", "-c", "apt-get update -qq; apt-get install -qq -y chromium"])
    if not any(subprocess.run(installer, check=False).returncode == 0 for installer in installers):
        sys.exit("Could not install Chromium. Install it with your package manager, so that it is on PATH.")


if __name__ == "__main__" and not has_chromium():
    install_chromium()
