"""Drives a Lintel daemon with CompreFace's own client, and fails at the first wrong answer.

Usage: compreface_client.py DOMAIN PORT PHOTO SAME_PERSON STRANGER, with an operator's token in LINTEL_TOKEN.
"""

import base64
import os
import sys
import uuid
from pathlib import Path

import requests
from compreface import CompreFace

THRESHOLD = 0.5  # CompreFace's advice


def expect(got: object, wanted: object) -> None:
    if got != wanted:
        raise AssertionError(f"got {got!r}, wanted {wanted!r}")


def main(domain: str, port: str, photo: str, same_person: str, stranger: str) -> None:
    token = os.environ["LINTEL_TOKEN"]
    client = CompreFace(domain, port)
    recognition = client.init_face_recognition(token)
    subjects, faces = recognition.get_subjects(), recognition.get_face_collection()

    def names(picture: str) -> list[str]:
        answer = recognition.recognize(picture, {"det_prob_threshold": 0.8, "prediction_count": 2})
        return [s["subject"] for face in answer["result"] for s in face["subjects"] if s["similarity"] >= THRESHOLD]

    expect(subjects.add("Ada"), {"subject": "Ada"})
    expect(subjects.add("Ada")["code"], 43)
    example = faces.add(photo, "Ada")
    expect(str(uuid.UUID(example["image_id"])), example["image_id"])
    expect(faces.add(photo, "Ada"), example)
    expect(faces.list()["faces"], [example])
    expect(names(same_person), ["Ada"])
    expect(names(stranger), [])

    expect(len(client.init_face_detection(token).detect(photo)["result"]), 1)
    for picture, same in ((same_person, True), (stranger, False)):
        expect(faces.verify(picture, example["image_id"])["result"][0]["similarity"] >= THRESHOLD, same)
        verdict = client.init_face_verification(token).verify(photo, picture)["result"][0]
        expect(verdict["face_matches"][0]["similarity"] >= THRESHOLD, same)

    # The client has no way to make these calls.
    root, key = f"{domain}:{port}/api/v1/recognition", {"x-api-key": token}
    encoded = {"file": base64.b64encode(Path(same_person).read_bytes()).decode()}
    expect(requests.post(f"{root}/recognize", json=encoded, headers=key).json(), recognition.recognize(same_person))
    expect(requests.get(f"{root}/faces/{example['image_id']}/img", headers=key).content[:2], b"\xff\xd8")
    expect(requests.get(f"{root}/subjects/", headers=key).json(), {"subjects": ["Ada"]})

    expect(faces.delete(example["image_id"]), example)
    expect(faces.delete(example["image_id"])["code"], 44)
    expect(names(same_person), [])

    expect(subjects.update("Ada", "Zoë Ada"), {"updated": True})
    faces.add(photo, "Zoë Ada")
    expect(names(same_person), ["Zoë Ada"])
    expect(faces.delete_all("Zoë Ada"), {"deleted": 1})
    expect("admin" in subjects.delete_all()["message"], True)
    expect(subjects.list(), {"subjects": ["Zoë Ada"]})
    expect(subjects.delete("Zoë Ada"), {"subject": "Zoë Ada"})
    expect(subjects.delete("Zoë Ada")["code"], 42)
    expect(subjects.list(), {"subjects": []})


if __name__ == "__main__":
    main(*sys.argv[1:])
