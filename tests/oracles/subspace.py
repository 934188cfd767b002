"""Prints the values that src/subspace/tests.rs expects of KPCA, LDA and LPP.

They are worked out by scikit-learn and SciPy from the textbook definitions.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import PCA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize

Array = NDArray[np.float64]

PEOPLE = [0, 0, 0, 0, 1, 1, 1, 2, 2, 2]
# Ten training faces, then two probes.
FACES = normalize(
    [
        [9, 2, 1, -4],
        [7, 4, -2, 1],
        [8, -1, 3, 2],
        [6, 3, 4, -1],
        [1, 8, 2, 3],
        [-2, 7, 5, -1],
        [3, 9, -3, 2],
        [2, -1, 8, 5],
        [-3, 2, 7, 1],
        [1, 4, 6, -5],
        [5, 5, 1, 2],
        [-1, 3, 9, -2],
    ]
)
TRAIN = FACES[:10]


def show(name: str, projected: Array) -> None:
    """The probes, at the scale where the training faces have a mean squared length of 1."""
    scale = np.sqrt((projected[:10] ** 2).sum(axis=1).mean())
    print(name, (projected[10:] / scale).round(4).tolist())


def lpp() -> Array:
    joined = kneighbors_graph(TRAIN, 3).toarray()
    joined = np.maximum(joined, joined.T)
    apart = squareform(pdist(TRAIN, "sqeuclidean"))
    weights = joined * np.exp(-apart / apart[joined > 0].mean())
    degrees = np.diag(weights.sum(axis=1))
    centred = FACES - TRAIN.mean(axis=0)
    x = centred[:10]
    values, vectors = eigh(x.T @ (degrees - weights) @ x, x.T @ degrees @ x)
    projected: Array = centred @ (vectors / np.sqrt(values))[:, :2]
    return projected


def main() -> None:
    gamma = 1 / (2 * np.median(pdist(TRAIN, "sqeuclidean")))
    show("pca", PCA(2).fit(TRAIN).transform(FACES))
    show("kpca", KernelPCA(2, kernel="rbf", gamma=gamma).fit(TRAIN).transform(FACES))
    show("fda", LinearDiscriminantAnalysis().fit(TRAIN, PEOPLE).transform(FACES))
    components = KernelPCA(5, kernel="poly", degree=2, gamma=1).fit(TRAIN).transform(FACES)
    show("kfda", LinearDiscriminantAnalysis().fit(components[:10], PEOPLE).transform(components))
    show("lpp", lpp())


if __name__ == "__main__":
    main()
