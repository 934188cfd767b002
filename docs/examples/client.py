"""Enrols two photos and identifies a third. Run it from the project's folder."""

import os
from pathlib import Path
from typing import Any

import requests

URL = os.environ.get("LINEAMENT_URL", "http://127.0.0.1:8080")
KEY = os.environ.get("LINEAMENT_API_KEY") or Path("data/admin.key").read_text().strip()


def post(call: str, photo: str, **options: str) -> dict[str, Any]:
    response = requests.post(
        f"{URL}/{call}", Path(photo).read_bytes(), params=options, headers={"x-api-key": KEY}
    )
    answer: dict[str, Any] = response.json()
    if not response.ok:
        raise RuntimeError(answer["error"]["message"])
    return answer


for photo in ["samples/a/1.jpg", "samples/a/2.jpg"]:
    post("enroll", photo, person="Sample A")
for face in post("identify", "samples/a/4.jpg")["faces"]:
    print(face["person"] or face["reason"], face["score"])
