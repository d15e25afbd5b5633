"""Builds each peer once. A file beside it says what it was built from, and what the builder found."""

import hashlib
import json
import os
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

Facts = dict[str, int | str]
Recipe = Callable[[Path], Facts]  # writes the given file


def facts_of(product: Path) -> Facts:
    """Empty if it was never built."""
    path = product.with_suffix(".json")
    facts: Facts = json.loads(path.read_text()) if path.exists() else {}
    return facts


def build_missing(recipes: Mapping[Path, Recipe], *inputs: object) -> None:
    key = hashlib.sha256(repr(inputs).encode()).hexdigest()
    missing = [product for product in recipes if facts_of(product).get("key") != key]
    for product in missing:
        product.parent.mkdir(parents=True, exist_ok=True)
        product.with_suffix(".json").unlink(missing_ok=True)
    jobs = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or len(os.sched_getaffinity(0)))
    failures = 0
    with ProcessPoolExecutor(jobs) as pool:
        products = {pool.submit(recipes[product], product): product for product in missing}
        for number, future in enumerate(as_completed(products), 1):
            product, error = products[future], future.exception()
            if error is None:
                product.with_suffix(".json").write_text(json.dumps(future.result() | {"key": key}))
            failures += error is not None
            outcome = "" if error is None else f" FAILED: {error}"
            print(f"[{number}/{len(missing)}] {product.name}{outcome}", file=sys.stderr, flush=True)
    if failures:
        sys.exit(f"could not build {failures} of the peers")
