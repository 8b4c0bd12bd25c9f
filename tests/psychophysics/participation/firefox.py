"""A participant in stock Firefox, which Playwright cannot drive, through Marionette."""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager

from tests.support.participants import SKIPPABLE_SCREENS
from tests.support.services import find_free_port, wait_until

ENTER, ELEMENT = "\ue007", "element-6066-11e4-a52e-4f735466cecf"


def _receive_message(stream):
    length = b"".join(iter(lambda: stream.read(1) or b":", b":"))
    return json.loads(stream.read(int(length)))


@contextmanager
def _launch_firefox(profile):
    """Yield a function that sends a WebDriver command."""
    port = find_free_port()
    preferences = {"marionette.port": port, "network.dns.disabled": True}
    lines = (f"user_pref({json.dumps(pair)[1:-1]});\n" for pair in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "This test needs Firefox: sudo apt-get install firefox-esr"
    with subprocess.Popen([program, "--headless", "--marionette", "--profile", profile]) as process:
        try:
            connection = wait_until(lambda: socket.create_connection(("127.0.0.1", port), 120))
            with connection, connection.makefile("rb") as stream:

                def send_command(name, **parameters):
                    message = json.dumps([0, 1, f"WebDriver:{name}", parameters]).encode()
                    connection.sendall(b"%d:%b" % (len(message), message))
                    _, _, error, result = _receive_message(stream)
                    assert not error, error
                    return result.get("value")

                _receive_message(stream)
                send_command("NewSession", timeouts={"implicit": 60_000})
                yield send_command
        finally:
            process.terminate()


def complete_study(profile, url, answers):
    """Complete a study with real key presses, and return the completion code."""
    buttons = ", ".join(f"#{screen}:not([hidden]) .primary" for screen in SKIPPABLE_SCREENS)
    selector = f"#answer.open #typed, #done:not([hidden]) .code, {buttons}"
    answers = iter(answers)
    with _launch_firefox(profile) as send_command:
        send_command("Navigate", url=url)
        while True:
            element = send_command("FindElement", using="css selector", value=selector)[ELEMENT]
            tag = send_command("GetElementTagName", id=element)
            if tag == "p":
                return send_command("GetElementText", id=element)
            text = next(answers) if tag == "input" else ""
            send_command("ElementSendKeys", id=element, text=text + ENTER)
