"""dlib's HOG detector, upsampling once: mean seconds a frame.

Usage: hog.py FRAMES WIDTH HEIGHT, where the file holds grey frames end to end.
"""

import sys
from functools import partial

import dlib
import numpy as np

from timing import best_seconds, report


def main() -> None:
    frames = np.fromfile(sys.argv[1], np.uint8).reshape(-1, int(sys.argv[3]), int(sys.argv[2]))
    detector = dlib.get_frontal_face_detector()
    times = [best_seconds(10, partial(detector, frame, 1)) for frame in frames]
    report(seconds=sum(times) / len(times))


if __name__ == "__main__":
    main()
