"""scikit-learn's KernelPCA, then its LDA: seconds to train.

Usage: kfda.py FACES PEOPLE, where FACES holds grey crops end to end and PEOPLE a u32 for each.
"""

import sys

import numpy as np
from sklearn.decomposition import KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from timing import best_seconds, report


def main() -> None:
    people = np.fromfile(sys.argv[2], np.uint32)
    faces = np.fromfile(sys.argv[1], np.uint8).reshape(len(people), -1).astype(np.float64)

    def seconds(components: int | None, solver: str) -> float:
        pipeline = make_pipeline(
            Normalizer(),
            KernelPCA(components, kernel="rbf", gamma=1.0, eigen_solver=solver, random_state=0),
            LinearDiscriminantAnalysis(n_components=128),
        )
        return best_seconds(2, lambda: pipeline.fit(faces, people))

    report(
        all=seconds(None, "dense"),
        leading=min(seconds(300, solver) for solver in ("dense", "randomized")),
    )


if __name__ == "__main__":
    main()
