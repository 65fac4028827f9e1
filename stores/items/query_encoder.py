"""The encoder for one short text at a time: an 8-bit ONNX copy, ten times as quick as torch there.

The copy is kept in the user's cache folder, so only a machine's first query imports torch.
"""

import io
import logging
import os
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from r3rec.signals.numeric.arrays import Floats, unit
from r3rec.stores.items.encoder import MAX_TOKENS, PROBE, Encoder
from r3rec.stores.texts import text_hash

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read on import

CLOSE_ENOUGH = 0.97
"""The cosine that a copy must reach with the encoder, for PROBE."""
REMEMBERED_TEXTS = 4096
Encode = Callable[[str], Floats]
_encoders: dict[str, Encode] = {}
_loading = threading.Lock()
log = logging.getLogger("r3rec")


def encode_query(encoder: Encoder, text: str) -> Floats:
    """A unit vector. Each text is encoded alone, so it never depends on the rest of a batch."""
    if (encode := _encoders.get(encoder.key)) is None:
        with _loading:
            if (encode := _encoders.get(encoder.key)) is None:
                encode = _encoders[encoder.key] = lru_cache(REMEMBERED_TEXTS)(_quickest(encoder))
    return encode(text)


def _quickest(encoder: Encoder) -> Encode:
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    path = Path(cache, "r3rec", f"encoder-{text_hash(encoder.key):x}.onnx")
    with suppress(Exception):  # absent or damaged; ONNX Runtime's errors share no narrower class
        return _checked(path.read_bytes(), encoder)
    with encoder.loaded() as model:
        try:
            copy = _in_eight_bits(_exported(model))
            encode = _checked(copy, encoder)
        except Exception as error:
            log.info("Queries are encoded by torch, as ONNX cannot run the encoder: %s", error)
            return lambda text: encoder.encode([text])[0]
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent) as scratch:
            Path(scratch, path.name).write_bytes(copy)
            Path(scratch, path.name).replace(path)
    return encode


def _checked(model: bytes, encoder: Encoder) -> Encode:
    import onnxruntime
    from tokenizers import Tokenizer

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Without this, the 8-bit sums overflow on processors that have only AVX2.
    options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    notes = session.get_modelmeta().custom_metadata_map
    tokenizer = Tokenizer.from_str(notes["tokenizer"])
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    encode = partial(_run, session, tokenizer, notes["prompt"])
    if (cosine := float(encode(PROBE) @ encoder.identity.probe)) < CLOSE_ENOUGH:
        raise ValueError(f"its copy has a cosine of {cosine:.2f} with it")
    return encode


def _run(session: Any, tokenizer: Any, prompt: str, text: str) -> Floats:
    tokens = np.array([tokenizer.encode(prompt + text).ids], np.int64)
    return unit(session.run(None, {"tokens": tokens})[0][0])


def _exported(model: Any) -> Any:
    import onnx
    import torch

    class OneText(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, tokens: torch.Tensor) -> Any:
            features = {"input_ids": tokens, "attention_mask": torch.ones_like(tokens)}
            return self.model(features)["sentence_embedding"]

    file, example = io.BytesIO(), model.preprocess(["two mugs"])["input_ids"].to(model.device)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            OneText().eval(),
            (example,),
            file,  # type: ignore[arg-type]
            input_names=["tokens"],
            dynamic_axes={"tokens": {1: "length"}},
            dynamo=False,
        )
    exported = onnx.load_from_string(file.getvalue())
    prompt = model.prompts.get(model.default_prompt_name) or ""
    notes = {"tokenizer": model.tokenizer.backend_tokenizer.to_str(), "prompt": prompt}
    onnx.helper.set_model_props(exported, notes)
    return exported


def _in_eight_bits(model: Any) -> bytes:
    """Each weight matrix, with a scale for each column. ONNX Runtime's own tool for this
    configures the root logger, which a library must leave alone."""
    from onnx import helper, numpy_helper

    graph = model.graph
    uses = [name for node in graph.node for name in node.input]
    matrices = {own.name: own for own in graph.initializer if len(own.dims) == 2}
    for node in graph.node:
        if node.op_type == "MatMul" and (name := node.input[1]) in matrices:
            if uses.count(name) > 1:
                continue
            weights = numpy_helper.to_array(matrices[name])
            scales = np.maximum(np.abs(weights).max(axis=0), 1e-12) / 127
            codes = np.rint(weights / scales).astype(np.int8)
            matrices[name].CopyFrom(numpy_helper.from_array(codes, name))
            graph.initializer.append(numpy_helper.from_array(scales, f"{name}.scales"))
            node.op_type, node.domain = "DynamicQuantizeMatMul", "com.microsoft"
            node.input.append(f"{name}.scales")
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return model.SerializeToString()


def _after_fork() -> None:
    global _loading
    _loading = threading.Lock()


os.register_at_fork(after_in_child=_after_fork)
