"""Chromium with the network off, and a real JupyterLab for it to drive."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import nbformat
import pytest
from playwright.sync_api import Page, expect, sync_playwright

WAIT_SECONDS = 180
# Every cell is drawn, so that a test finds outputs that are out of view, and no question covers them.
_SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false"},
}
_READY = """() => {
    const panel = window.jupyterapp?.shell.currentWidget, session = panel?.sessionContext;
    return panel?.context?.isReady && panel.isRevealed && session.isReady && session.kernelDisplayStatus === "idle"
        && panel.content.widgets.length > 0 && !document.querySelector("#jupyterlab-splash");
}"""


@contextmanager
def chromium():
    """The `chromium` on PATH. Without one the test is skipped, or fails if RUNTHROUGH_REQUIRE_BROWSER is 1."""
    if not (program := shutil.which("chromium")):
        stop = pytest.fail if os.environ.get("RUNTHROUGH_REQUIRE_BROWSER") == "1" else pytest.skip
        stop("there is no chromium on PATH")
    expect.set_options(timeout=WAIT_SECONDS * 1000)
    offline = ["--disable-gpu", "--disable-background-networking", "--no-proxy-server"]
    offline.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=offline) as browser:
        yield browser


@dataclass
class Tab:
    """`errors` are the console's. `outside` has each address off this machine that the page asked for, in vain."""

    page: Page
    errors: list[str] = field(default_factory=list)
    outside: list[str] = field(default_factory=list)


@contextmanager
def open_tab(browser, *, width=1280, height=1000):
    with browser.new_context(viewport={"width": width, "height": height}) as context:
        context.set_default_timeout(WAIT_SECONDS * 1000)
        tab = Tab(context.new_page())
        tab.page.on("console", lambda message: tab.errors.append(message.text) if message.type == "error" else None)
        tab.page.on("pageerror", lambda error: tab.errors.append(str(error)))
        tab.page.on("request", lambda request: tab.outside.append(request.url) if _is_outside(request.url) else None)
        yield tab


def _is_outside(address):
    parts = urlsplit(address)
    return parts.scheme not in ("file", "data", "blob", "about") and parts.hostname != "127.0.0.1"


@dataclass
class Lab:
    root: object
    address: str
    token: str

    def run(self, page, name, cells):
        """Write a notebook of these code cells, open it, run it, and give each cell's output."""
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
        nbformat.write(notebook, self.root / name)
        return self.open(page, name)

    def open(self, page, name):
        page.goto(f"{self.address}lab/workspaces/{secrets.token_hex(4)}?token={self.token}")
        # A notebook named in the address is opened during start-up, which can give it two kernels in turn.
        expect(page.locator(".jp-Launcher")).to_be_visible()
        page.evaluate("path => void jupyterapp.commands.execute('docmanager:open', {path})", name)
        page.wait_for_function(_READY)
        page.evaluate("() => void jupyterapp.commands.execute('notebook:run-all-cells')")
        expect(page.locator(".jp-CodeCell .jp-InputPrompt").last).to_have_text(re.compile(r"\d"))
        return page.locator(".jp-CodeCell .jp-Cell-outputArea").all()


@contextmanager
def jupyterlab(root, home):
    """`runthrough lab` on the project at `root`, with all of Jupyter's own files under `home`."""
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = os.environ | {name: str(home / name) for name in folders}
    for plugin, settings in _SETTINGS.items():
        file = home / f"JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab/{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(settings), encoding="utf-8")
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
    command = [sys.executable, "-m", "runthrough", "lab", "--project", str(root), *options]
    with (log := home / "lab.log").open("wb") as output:
        server = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + WAIT_SECONDS
        while b"is running at" not in log.read_bytes():
            assert server.poll() is None and time.monotonic() < deadline, log.read_text(encoding="utf-8")
            time.sleep(0.2)
        [file] = (home / "JUPYTER_RUNTIME_DIR").glob("jpserver-*.json")
        about = json.loads(file.read_bytes())
        yield Lab(root, about["url"], about["token"])
    finally:
        server.terminate()
        try:
            server.wait(60)
        except subprocess.TimeoutExpired:
            server.kill()
