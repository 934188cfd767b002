"""OpenCV: seconds to decode a JPEG to colour.

Usage: imdecode.py PICTURE. The file is first rewritten as a camera would save it: with sensor
noise, at quality 90 and with the colour at half resolution.
"""

import sys

import cv2
import numpy as np

from timing import best_seconds, report


def main() -> None:
    cv2.setNumThreads(1)
    picture = cv2.imread(sys.argv[1])
    assert picture is not None
    noise = np.random.default_rng(0).normal(0, 4, (*picture.shape[:2], 1)).astype(np.float32)
    picture = np.clip(picture + noise, 0, 255).astype(np.uint8)
    _, jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 90])
    jpeg.tofile(sys.argv[1])
    report(seconds=best_seconds(20, lambda: cv2.imdecode(jpeg, cv2.IMREAD_COLOR)))


if __name__ == "__main__":
    main()
