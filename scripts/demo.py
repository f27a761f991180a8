"""Set up .venv and cluster the handwritten digits that scikit-learn ships."""

import sys

import environment


def cluster_digits():
    import numpy as np
    from sklearn.datasets import load_digits

    import kentron

    images, digits = load_digits(return_X_y=True)
    print(f"Clustering {len(images):,} handwritten digits of 8 x 8 pixels.")
    print("The first run compiles the kernels, which takes a few seconds.\n", flush=True)
    result = kentron.fit(images, 10)
    print(result, end="\n\n")
    print("cluster  images  commonest digit  its share")
    for cluster, size in enumerate(result.sizes):
        counts = np.bincount(digits[result.labels == cluster])
        print(f"{cluster:7}  {size:6}  {counts.argmax():15}  {counts.max() / size:9.0%}")


if __name__ == "__main__":
    environment.prepare()
    if not environment.is_active():
        sys.exit(environment.run(environment.ROOT / "scripts" / "demo.py"))
    cluster_digits()
