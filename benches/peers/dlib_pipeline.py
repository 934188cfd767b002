"""dlib's face_recognition pipeline: seconds from the bytes of a JPEG to a name.

HOG without upsampling, 5 landmarks and the ResNet, then the nearest of 500 descriptors.

Usage: dlib_pipeline.py JPEG...
"""

import sys
from functools import partial
from importlib.metadata import distribution
from pathlib import Path

import cv2
import dlib
import numpy as np

from timing import best_seconds, report


def model(name: str) -> str:
    package = distribution("face_recognition_models")
    return str(package.locate_file(f"face_recognition_models/models/{name}.dat"))


def main() -> None:
    cv2.setNumThreads(1)
    detect = dlib.get_frontal_face_detector()
    landmarks = dlib.shape_predictor(model("shape_predictor_5_face_landmarks"))
    network = dlib.face_recognition_model_v1(model("dlib_face_recognition_resnet_model_v1"))
    gallery = np.random.default_rng(0).normal(size=(500, 128))
    files = [Path(path).read_bytes() for path in sys.argv[1:]]

    def identify(file: bytes) -> None:
        picture = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR_RGB)
        for box in detect(picture, 0):
            descriptor = network.compute_face_descriptor(picture, landmarks(picture, box))
            np.linalg.norm(gallery - np.array(descriptor), axis=1).argmin()

    report(seconds=sum(best_seconds(3, partial(identify, file)) for file in files) / len(files))


if __name__ == "__main__":
    main()
