"""Pretrained models as functions from an image, text, sound or video to an array."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from cortally.base.errors import CortallyError, InputError, describe
from cortally.base.phrases import listing
from cortally.catalog.labels import Embedding
from cortally.mlproject.data.embeddings.weights import EncoderWeights, require_packages
from cortally.mlproject.data.events import Stimulus
from cortally.mlproject.devices import current_device

CLIPS_PER_SECOND = 4
FRAME_RATE = 120
StimulusEncoder = Callable[[Stimulus], np.ndarray]
# Attention's memory grows with the square of a sound's length.
_MAX_SOUND_SECONDS = 120
# Checkpoints often lack these, and no hidden state depends on them.
_UNUSED_WEIGHTS = ("pooler.", "masked_spec_embed")


def load_encoder(spec: Embedding, weights: EncoderWeights) -> StimulusEncoder:
    """Load the model. Its function gives a vector, or for a sound (n_frames, width)."""
    loaders = {"image": _image, "text": _text, "word": _word, "audio": _audio, "video": _video}
    try:
        return loaders[str(spec.encoder)](spec, weights)
    except (CortallyError, MemoryError):
        raise
    except Exception as error:  # The libraries raise many kinds.
        raise CortallyError(
            f"Cannot load {spec.model} as an encoder of the kind {spec.encoder!r}: "
            f"{describe(error)} Check 'model', 'revision' and the connection."
        ) from error


class StimulusNetwork:
    """A model of ``transformers`` with its processor. Of several towers, ``tower`` is kept."""

    def __init__(
        self, spec: Embedding, weights: EncoderWeights, processor: str, tower: str
    ) -> None:
        import torch

        require_packages(spec)
        library = import_module("transformers")
        where = {"revision": weights.commit, "trust_remote_code": False}
        with _quiet(library.logging):
            model, report = library.AutoModel.from_pretrained(
                weights.source, dtype=torch.float32, output_loading_info=True, **where
            )
            self.processor = getattr(library, processor).from_pretrained(weights.source, **where)
        missing = [k for k in report["missing_keys"] if not any(u in k for u in _UNUSED_WEIGHTS)]
        if missing:
            raise InputError(
                f"{spec.model} has no weights for {listing(sorted(missing), limit=3)}, which would "
                "be random. Name a checkpoint that fits its architecture."
            )
        if model.config.is_encoder_decoder:
            model = model.get_encoder()
        self.device = current_device()
        self.model = getattr(model, tower, model).to(self.device).eval()
        self.depth = spec.depth

    def __call__(self, inputs: Mapping[str, Any]) -> np.ndarray:
        """Return the mean of the chosen hidden states, with a row for each token."""
        import torch

        moved = {name: value.to(self.device) for name, value in inputs.items()}
        with torch.inference_mode():
            states = self.model(**moved, output_hidden_states=True).hidden_states
        chosen = sorted({int(depth * (len(states) - 1)) for depth in self.depth})
        mean = torch.stack([states[index][0] for index in chosen]).mean(dim=0).cpu().numpy()
        # A convolutional network gives (width, rows, columns).
        return mean.reshape(len(mean), -1).T if mean.ndim == 3 else mean


@contextmanager
def _quiet(logging: Any) -> Iterator[None]:
    level = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(level)


def _image(spec: Embedding, weights: EncoderWeights) -> StimulusEncoder:
    network = StimulusNetwork(spec, weights, "AutoImageProcessor", "vision_model")

    def encode(stimulus: Stimulus) -> np.ndarray:
        image = read_image(_file(stimulus), spec.image_size)
        return network(network.processor(images=image, return_tensors="pt")).mean(axis=0)

    return encode


def read_image(path: Path, shorter_side: int | None) -> Any:
    """Return a Pillow image in RGB."""
    from PIL import Image

    with Image.open(path) as opened:
        # Pillow would clip 16-bit greys to white.
        is_deep = opened.mode.startswith("I;16")
        image = Image.fromarray((np.asarray(opened) >> 8).astype(np.uint8)) if is_deep else opened
        image = image.convert("RGB")
    if shorter_side is None:
        return image
    width, height = (side * shorter_side // min(image.size) for side in image.size)
    return image.resize((width, height), Image.Resampling.BILINEAR)


def _text(spec: Embedding, weights: EncoderWeights) -> StimulusEncoder:
    network = StimulusNetwork(spec, weights, "AutoTokenizer", "text_model")
    positions = getattr(network.model.config, "max_position_embeddings", math.inf)
    limit = min(network.processor.model_max_length, positions)

    def encode(stimulus: Stimulus) -> np.ndarray:
        inputs = network.processor(stimulus.item, add_special_tokens=False, return_tensors="pt")
        count = inputs["input_ids"].shape[1]
        if not 0 < count <= limit:
            raise InputError(
                f"The text {stimulus.item[:80]!r} has {count} tokens, and {spec.model} takes 1 to "
                f"{limit}. Change it, or leave its events out with 'where'."
            )
        return network(inputs).mean(axis=0)

    return encode


def _word(spec: Embedding, weights: EncoderWeights) -> StimulusEncoder:
    require_packages(spec)
    language = import_module("spacy").load(weights.source)
    if not language.vocab.vectors.size:
        raise InputError(f"{spec.model} has no word vectors. Name one that has: en_core_web_lg.")
    return lambda stimulus: np.asarray(language.make_doc(stimulus.item).vector)


def _audio(spec: Embedding, weights: EncoderWeights) -> StimulusEncoder:
    network = StimulusNetwork(spec, weights, "AutoFeatureExtractor", "audio_model")
    rate = network.processor.sampling_rate
    padded_to = getattr(network.processor, "n_samples", None)

    def encode_piece(wave: np.ndarray) -> np.ndarray:
        frames = network(network.processor(wave, sampling_rate=rate, return_tensors="pt"))
        return frames[: math.ceil(len(frames) * len(wave) / padded_to)] if padded_to else frames

    def encode(stimulus: Stimulus) -> np.ndarray:
        wave = read_sound(_file(stimulus), rate)
        n_pieces = math.ceil(len(wave) / (padded_to or _MAX_SOUND_SECONDS * rate))
        frames = np.concatenate([encode_piece(piece) for piece in np.array_split(wave, n_pieces)])
        return at_frame_rate(frames, len(wave) / rate)

    return encode


def _video(spec: Embedding, weights: EncoderWeights) -> StimulusEncoder:
    network = StimulusNetwork(spec, weights, "AutoVideoProcessor", "vision_model")
    config = network.model.config
    n_frames = getattr(config, "frames_per_clip", None) or config.num_frames

    def encode(stimulus: Stimulus) -> np.ndarray:
        clips = read_clips(_file(stimulus), n_frames)
        inputs = (network.processor(videos=clip, return_tensors="pt") for clip in clips)
        return np.mean([network(clip).mean(axis=0) for clip in inputs], axis=0)

    return encode


def _file(stimulus: Stimulus) -> Path:
    assert stimulus.file is not None
    return stimulus.file


def read_clips(path: Path, n_frames: int) -> Iterator[list[np.ndarray]]:
    """Yield ``n_frames`` RGB frames for each quarter second, spread evenly up to its end."""
    av = import_module("av")
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        rate = float(stream.guessed_rate)
        total = sum(1 for packet in container.demux(stream) if packet.size)
    seconds = total / rate
    ends = np.linspace(0, seconds, max(1, round(seconds * CLIPS_PER_SECOND)) + 1)[1:]
    before = np.arange(n_frames)[::-1] / (n_frames * CLIPS_PER_SECOND)
    wanted = np.clip((ends[:, None] - before) * rate + 1e-5, 0, total - 1).astype(int)
    with av.open(str(path)) as container:
        frames = enumerate(container.decode(video=0))
        held: dict[int, Any] = {}
        for clip in wanted:
            held = {index: frame for index, frame in held.items() if index >= clip[0]}
            while clip[-1] not in held:
                index, frame = next(frames, (None, None))
                if index is None or frame is None:
                    raise ValueError(f"fewer than its {total} frames can be decoded")
                held[index] = frame
            pixels = {index: held[index].to_ndarray(format="rgb24") for index in set(clip)}
            yield [pixels[index] for index in clip]


def read_sound(path: Path, rate: int) -> np.ndarray:
    """Return the mean of the channels at ``rate`` Hz, scaled to mean 0 and variance 1."""
    from scipy.signal import resample_poly

    soundfile = import_module("soundfile")
    samples, own_rate = soundfile.read(path, dtype="float32", always_2d=True)
    wave = resample_poly(samples.mean(axis=1), rate, own_rate)
    return (wave - wave.mean()) / (wave.std() + 1e-8)


def at_frame_rate(frames: np.ndarray, seconds: float) -> np.ndarray:
    """Repeat or skip an encoder's frames so that ``FRAME_RATE`` of them make a second."""
    count = max(1, round(seconds * FRAME_RATE))
    return frames[np.arange(count) * len(frames) // count]


def window_mean(frames: np.ndarray, stimulus: Stimulus, parts: int) -> np.ndarray:
    """Join the means of equal parts of the window, which is zeros outside the file."""
    first = round(stimulus.start * FRAME_RATE)
    count = round(stimulus.duration * FRAME_RATE) if stimulus.duration else len(frames) - first
    if count < parts:
        raise InputError(
            f"{stimulus.file} gives {max(count, 0)} frames for a window, too few for {parts} "
            "parts. Lower 'parts'."
        )
    pieces = np.array_split(np.arange(first, first + count), parts)
    return np.concatenate(
        [frames[max(p[0], 0) : max(p[-1] + 1, 0)].sum(axis=0) / len(p) for p in pieces]
    )
