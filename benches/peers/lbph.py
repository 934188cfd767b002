"""OpenCV's LBPH: seconds from an aligned crop to a name.

Usage: lbph.py GALLERY PROBES SIDE, where each file holds grey crops SIDE pixels square, end to end.
"""

import sys
from functools import partial

import cv2
import numpy as np

from timing import best_seconds, report


def main() -> None:
    side = int(sys.argv[3])
    gallery, probes = (
        np.fromfile(path, np.uint8).reshape(-1, side, side) for path in sys.argv[1:3]
    )
    cv2.setNumThreads(1)
    recognizer = cv2.face.LBPHFaceRecognizer.create()
    recognizer.train(list(gallery), np.arange(len(gallery), dtype=np.int32))
    seconds = sum(best_seconds(3, partial(recognizer.predict, probe)) for probe in probes)
    report(seconds=seconds / len(probes))


if __name__ == "__main__":
    main()
