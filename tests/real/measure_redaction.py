"""Measures redaction both ways. The arguments are `planted PLACES` or `changed LOG...`."""

import base64
import os
import random
import re
import string
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

SECRETS_PER_FORM = 4
LEAK_CHARS = 8
TELLING_WORD = re.compile("token|passw|secret|key|auth", re.IGNORECASE)


def redacted(lines: list[str]) -> list[str]:
    """The lines as loopdb stores them when a gate prints them."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "printed").write_text("\n".join(lines))
        record = ["loopdb", "--store", "store", "record", "1", "--gate", "t=cat printed"]
        subprocess.run(record, cwd=folder, env={"PATH": os.environ["PATH"]}, check=True, capture_output=True)
        return Path(folder, "store/outputs/1/tick1-t.log").read_text().split("\n")


def one_secret_of_each_form(draw: random.Random) -> list[str]:
    words = draw.choice(["Autumn", "maple", "Falcon", "river"]) + draw.choice(["stone", "Gate", "-lamp"])
    return [
        draw.randbytes(16).hex(),
        "".join(draw.choices(string.ascii_letters + string.digits, k=24)),
        base64.b64encode(draw.randbytes(30)).decode(),
        str(uuid.UUID(bytes=draw.randbytes(16))),
        f"{words}{draw.randrange(10, 2030)}{draw.choice(['', '!'])}",
    ]


def planted(places: Path) -> None:
    """Prints how many secrets were removed, and how many were planted."""
    draw = random.Random(1)
    cases = [
        (place, secret)
        for place in places.read_text().splitlines()
        for _ in range(SECRETS_PER_FORM)
        for secret in one_secret_of_each_form(draw)
    ]
    stored = redacted([place.replace("§", secret) for place, secret in cases])
    removed = 0
    for (_, secret), line in zip(cases, stored, strict=True):
        pieces = (secret[at : at + LEAK_CHARS] for at in range(len(secret) - LEAK_CHARS + 1))
        removed += not any(piece in line for piece in pieces)
    print(removed, len(cases))


def changed(logs: list[Path]) -> None:
    """Prints how many distinct lines were changed, hold a telling word, and were read. Stderr lists the first."""
    # A key block becomes one line, after which the lines could not be paired.
    lines = sorted({line for log in logs for line in log.read_text().splitlines() if "PRIVATE KEY" not in line})
    hidden = [line for line, stored in zip(lines, redacted(lines), strict=True) if "[REDACTED:" in stored]
    for line in hidden:
        print(line.strip()[:200], file=sys.stderr)
    print(len(hidden), sum(1 for line in lines if TELLING_WORD.search(line)), len(lines))


if __name__ == "__main__":
    paths = [Path(argument) for argument in sys.argv[2:]]
    if sys.argv[1] == "planted":
        planted(paths[0])
    else:
        changed(paths)
