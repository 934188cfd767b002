"""Other people's clients against the built binary: CompreFace's SDK, a generated one, the examples."""

import importlib
import io
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests
from compreface import CompreFace
from openapi_spec_validator import validate

ROOT = Path(__file__).parents[2]


def sample(name):
    return str(ROOT / "samples" / f"{name}.jpg")


@pytest.fixture
def service(tmp_path):
    data = tmp_path / "data"
    command = [ROOT / "target/debug/lineament", "serve", "--data", data, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        link = next(line for line in process.stdout if line.startswith("http"))
        yield SimpleNamespace(url=link.split("/#")[0], key=(data / "admin.key").read_text().strip())
        process.kill()


def test_comprefaces_own_sdk_makes_a_full_round(service):
    made = requests.post(
        f"{service.url}/keys",
        json={"scope": "manage", "collection": "home"},
        headers={"x-api-key": service.key},
    )
    key = made.json()["key"]
    options = {"limit": 0, "det_prob_threshold": 0.8, "prediction_count": 1, "status": False}
    sdk = CompreFace(*service.url.rsplit(":", 1), options)
    recognition = sdk.init_face_recognition(key)
    faces, subjects = recognition.get_face_collection(), recognition.get_subjects()

    assert faces.delete_all("Zoë A") == {"deleted": 0}
    added = faces.add(sample("a/1"), "Zoë A")
    assert "message" not in faces.add(Path(sample("a/2")).read_bytes(), "Zoë A")
    faces.add(sample("b/1"), "b&b")
    assert [face["subject"] for face in faces.list()["faces"]] == ["Zoë A", "Zoë A", "b&b"]

    best = recognition.recognize(sample("a/4"))["result"][0]["subjects"][0]
    assert best["subject"] == "Zoë A" and best["similarity"] >= 0.6
    assert recognition.recognize(sample("c/4"))["result"][0]["subjects"][0]["similarity"] < 0.4
    assert faces.verify(sample("a/2"), added["image_id"])["result"][0]["similarity"] >= 0.6
    verified = sdk.init_face_verification(key).verify(sample("a/1"), sample("b/1"))
    assert verified["result"][0]["face_matches"][0]["similarity"] < 0.4
    assert len(sdk.init_face_detection(key).detect(sample("group"))["result"]) == 3

    assert subjects.update("b&b", "b") == {"updated": True}
    assert subjects.add("b#2") == {"subject": "b#2"}
    assert [subjects.delete(name)["code"] for name in ["", "b#2", "b?3"]] == [26, 26, 42]
    assert faces.delete(added["image_id"]) == added
    assert subjects.delete("Zoë A") == {"subject": "Zoë A"}
    assert subjects.list() == {"subjects": ["b", "b#2"]}


def test_the_description_is_valid_and_a_client_made_from_it_works(service, tmp_path, monkeypatch):
    validate(requests.get(f"{service.url}/openapi.json").json())
    generate = [sys.executable, "-m", "openapi_python_client", "generate", "--meta", "none"]
    subprocess.run(
        [*generate, "--url", f"{service.url}/openapi.json", "--fail-on-warning"],
        cwd=tmp_path,
        env={**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"},
        check=True,
    )
    monkeypatch.syspath_prepend(tmp_path)
    package, types, enroll, identify = (
        importlib.import_module(f"lineament_client{name}")
        for name in ["", ".types", ".api.recognition.enroll", ".api.recognition.identify"]
    )
    client = package.AuthenticatedClient(service.url, service.key)

    def picture(name):
        return types.File(io.BytesIO(Path(sample(name)).read_bytes()))

    for name in ["a/1", "a/2"]:
        assert enroll.sync(client=client, person="a", body=picture(name)).person == "a"
    assert identify.sync(client=client, body=picture("a/4")).faces[0].person == "a"


@pytest.mark.parametrize(
    "command",
    [["sh", "curl.sh"], [sys.executable, "client.py"], ["node", "client.mjs"]],
    ids=lambda command: command[1],
)
def test_the_documented_example_runs(service, command):
    printed = subprocess.check_output(
        [command[0], f"docs/examples/{command[1]}"],
        cwd=ROOT,
        env={**os.environ, "LINEAMENT_URL": service.url, "LINEAMENT_API_KEY": service.key},
        text=True,
    )
    assert "Sample A" in printed.splitlines()[-1]
