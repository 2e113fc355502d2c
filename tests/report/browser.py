"""Lays out a page in headless Chromium, in a frame as wide as a desktop or a phone."""

import html
import json
import os
import re
import subprocess

_PROBE = """<iframe style="width: {width}px; height: 800px; border: 0" src="{page}" onload="
  const page = this.contentDocument, images = [...page.images];
  document.querySelector('pre').textContent = JSON.stringify({{
    windowWidth: page.documentElement.clientWidth,
    contentWidth: page.documentElement.scrollWidth,
    images: images.length,
    brokenImages: images.filter(image => !image.naturalWidth).length,
    answers: page.querySelectorAll('.answer').length,
    firstAnswerTop: page.querySelector('.answer').getBoundingClientRect().top,
  }})"></iframe><pre></pre>"""
_OPTIONS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--allow-file-access-from-files",
]


def measure_page(page, width, scratch):
    probe = scratch / "probe.html"
    probe.write_text(_PROBE.format(width=width, page=page.as_uri()))
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    arguments = [*_OPTIONS, *as_root, f"--user-data-dir={scratch / 'profile'}", "--dump-dom"]
    dom = subprocess.run(
        ["chromium", *arguments, probe.as_uri()], capture_output=True, text=True, timeout=120
    ).stdout
    return json.loads(html.unescape(re.search(r"<pre>(.+)</pre>", dom)[1]))
