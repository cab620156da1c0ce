"""How alike short texts are: by a sentence embedding where one is installed, and otherwise by their words."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from misstep.facts.text.words import stems
from misstep.stats import Floats

MODEL = "Xenova/all-MiniLM-L6-v2"
MODEL_FILES = ("tokenizer.json", "onnx/model.onnx")


class Measure(NamedTuple):
    name: str
    vectors: Callable[[Sequence[str]], Floats]
    alike_from: float
    """The cosine from which two notes are taken to say the same."""

    def cosines(self, texts: Sequence[str]) -> Floats:
        vectors = self.vectors(texts)
        unit = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        cosines: Floats = unit @ unit.T
        return cosines


def _word_vectors(texts: Sequence[str]) -> Floats:
    bags = [stems(text.replace("_", " ")) for text in texts]
    holders = sorted(Counter(stem for bag in bags for stem in bag).items())
    return np.array([[(stem in bag) * math.log(1 + len(bags) / n) for stem, n in holders] for bag in bags])


WORD_OVERLAP = Measure("word overlap", _word_vectors, 0.2)


@cache
def best_measure() -> Measure:
    """The model is taken from the local cache only, so that no command reaches an address that it did not name."""
    try:
        import onnxruntime
        from huggingface_hub import try_to_load_from_cache
        from tokenizers import Tokenizer
    except ImportError:
        return WORD_OVERLAP
    vocabulary, weights = (try_to_load_from_cache(MODEL, name) for name in MODEL_FILES)
    if not isinstance(vocabulary, str) or not isinstance(weights, str):
        return WORD_OVERLAP._replace(name=f"word overlap, until you run `hf download {MODEL} {' '.join(MODEL_FILES)}`")
    onnxruntime.disable_telemetry_events()
    tokenizer = Tokenizer.from_file(vocabulary).compile()
    session = onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])

    def embed(text: str) -> Floats:
        ids = np.array([tokenizer.encode(text, padding=None).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return np.asarray(session.run(None, inputs)[0][0].mean(axis=0), dtype=float)

    return Measure(f"{MODEL} embeddings", lambda texts: np.array(list(map(embed, texts))), 0.55)


def clusters(cosines: Floats, alike_from: float) -> list[list[int]]:
    """By average linkage. The largest come first, each led by its most central member."""
    groups = [[index] for index in range(len(cosines))]
    while len(groups) > 1:
        links = ((cosines[np.ix_(groups[a], groups[b])].mean(), a, b) for b in range(len(groups)) for a in range(b))
        closeness, a, b = max(links)
        if closeness < alike_from:
            break
        groups[a] += groups.pop(b)
    ordered = (sorted(group, key=lambda index: -cosines[index, group].sum().round(6)) for group in groups)
    return sorted(ordered, key=lambda group: (-len(group), min(group)))
