"""An owner at a browser, with Chromium's virtual authenticator, and a site on localhost that has the reports."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import expect

_DEVICE = {"protocol": "ctap2", "transport": "internal", "hasResidentKey": True, "hasUserVerification": True}


class _QuietHandler(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def serving(folder):
    """Gives the site's address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://localhost:{server.server_port}"
        finally:
            server.shutdown()


class Signer:
    def __init__(self, context):
        self.page, self.requests, self.errors, self.downloads = context.new_page(), [], [], []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("download", lambda download: self.downloads.append(download))
        self.devtools = context.new_cdp_session(self.page)
        self.devtools.send("WebAuthn.enable")
        options = _DEVICE | {"isUserVerified": True}
        self.device = self.devtools.send("WebAuthn.addVirtualAuthenticator", {"options": options})

    def part(self, name):
        return self.page.locator(f'#signing [data-part="{name}"]')

    def button(self, name):
        return self.page.locator("#signing").get_by_role("button", name=name, exact=True)

    def choose(self, owner, team):
        self.part("who").select_option(label=f"{owner}, for {team}")

    def make_passkey(self):
        """Gives the line for allowed_signers."""
        self.button("Make a passkey").click()
        expect(self.part("key-status")).to_have_text("Your passkey is ready.", timeout=30_000)
        return self.part("line").inner_text() + "\n"

    def passkeys(self):
        return self.devtools.send("WebAuthn.getCredentials", self.device)["credentials"]

    def saved_by(self, button):
        """The file that a click on the button saves."""
        with self.page.expect_download() as saving:
            button.click()
        path = Path("downloads", str(len(self.downloads)), saving.value.suggested_filename)
        saving.value.save_as(path)
        return path

    def decide(self, name):
        return self.saved_by(self.button(name))
