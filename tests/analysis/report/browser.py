"""Debian's Chromium and Firefox, without a network, as a reader of a report uses them."""

import os
import shutil

import pytest

webdriver = pytest.importorskip("selenium.webdriver")

from selenium.webdriver.support.ui import Select, WebDriverWait  # noqa: E402

# A refused request or script is no error of a script, and so would go unseen.
REFUSALS = "() => addEventListener('securitypolicyviolation', (event) => console.error(event.blockedURI))"


def _program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not on the PATH")


def chromium(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location, options.enable_bidi = _program("chromium", "chromium-browser"), True
    for flag in "headless", "disable-gpu", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost":
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    return webdriver.Chrome(options, webdriver.ChromeService(_program("chromedriver")))


def firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = _program("firefox-esr", "firefox"), True
    options.add_argument("--headless")
    preferences = {
        "network.dns.disabled": True,
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
        "pdfjs.disabled": True,
        "dom.ipc.processPrelaunch.enabled": False,
    }
    for name, value in preferences.items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver")))


class Browser:
    def __init__(self, start, downloads):
        self.driver, self._downloads = start(downloads), downloads
        self.errors, self.requests = [], []
        self.driver.set_window_size(1200, 900)
        self.driver.script.add_javascript_error_handler(lambda entry: self.errors.append(entry.text))
        self.driver.script.add_console_message_handler(lambda entry: self.errors.append(entry.text))
        self.driver.script.pin(REFUSALS)
        self.driver.network.add_event_handler("before_request_sent", self._requested)

    def _requested(self, event):
        url = event["request"]["url"]
        if not url.startswith(("file:", "data:", "blob:")):
            self.requests.append(url)

    def open(self, file, ready="#chart svg"):
        self.driver.get(file.as_uri())
        self.wait(lambda: self.all(ready))

    def wait(self, condition):
        return WebDriverWait(self.driver, 30, poll_frequency=0.05).until(lambda _: condition())

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def one(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        script = "return Array.from(document.querySelectorAll(arguments[0]), (each) => each.textContent)"
        return self.driver.execute_script(script, selector)

    def choose(self, id, text):
        Select(self.driver.find_element("id", id)).select_by_visible_text(text)

    def press(self, *keys):
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def download(self, selector, name):
        file = self._downloads / name
        file.unlink(missing_ok=True)
        self.one(selector).click()
        return self.wait(lambda: len(list(self._downloads.glob("*.part"))) == 0 and _read(file))


def _read(file):
    return file.exists() and file.read_bytes()
