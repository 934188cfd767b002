"""OpenCV: seconds to decode a JPEG to colour.

Usage: imdecode.py PICTURE. The file is first rewritten as a camera would save it: quality 90, 4:2:0.
"""

import sys

import cv2
from timing import best_seconds, report


def main() -> None:
    cv2.setNumThreads(1)
    picture = cv2.imread(sys.argv[1])
    assert picture is not None
    _, jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 90])
    jpeg.tofile(sys.argv[1])
    report(seconds=best_seconds(20, lambda: cv2.imdecode(jpeg, cv2.IMREAD_COLOR)))


if __name__ == "__main__":
    main()
