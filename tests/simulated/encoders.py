"""Tiny encoders with random weights, and simulated stimuli that they tell apart."""

import string

import numpy as np

from cortally.catalog import read_task
from cortally.mlproject.data import embeddings
from cortally.mlproject.data.embeddings.weights import EncoderWeights
from cortally.mlproject.data.events import Stimulus
from tests.conftest import installed

WIDTH = 16
WORDS = [f"{consonant}{vowel}t" for consonant in "bcdfghklmnprsvwz" for vowel in "aeiou"]


def use_tiny_encoder(task, monkeypatch, folder):
    """Give a task of the catalogue a tiny encoder in place of its own, for one test.

    Return a function from files, texts or ``Stimulus`` objects to their centred vectors, which
    are the targets to hand to ``Planted.plant``.
    """
    spec = read_task(task).problems()[0].dataset.labels.embedding
    tiny = EncoderWeights(str(save_tiny_model(spec.encoder, folder)), f"tiny-{spec.encoder}")
    monkeypatch.setattr(embeddings, "locate", lambda spec, path: tiny)

    def targets(shown):
        stimuli = [s if isinstance(s, Stimulus) else Stimulus(str(s), s) for s in shown]
        vectors = embeddings.embed(spec, stimuli, None)
        return vectors - vectors.mean(axis=0)

    return targets


def save_tiny_model(encoder, folder, seed=0):
    """Save a model of the catalogue's architecture for that kind of encoder, and give its path."""
    path = folder / f"tiny-{encoder}"
    if encoder == "word":
        spacy = installed("spacy")
        language = spacy.blank("en")
        vectors = np.random.default_rng(seed).normal(size=(len(WORDS), WIDTH))
        for word, vector in zip(WORDS, vectors, strict=True):
            language.vocab.set_vector(word, vector.astype(np.float32))
        folder.mkdir(parents=True, exist_ok=True)
        language.to_disk(path)
        return path

    import torch

    transformers = installed("transformers")
    config, processor = _ARCHITECTURES[encoder](transformers)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        transformers.AutoModel.from_config(config).save_pretrained(path)
    processor.save_pretrained(path)
    return path


_SIZE = {"hidden_size": WIDTH, "num_hidden_layers": 3, "num_attention_heads": 2}


def _image(library):
    config = library.Dinov2Config(**_SIZE, image_size=8, patch_size=8)
    return config, library.BitImageProcessor(size={"shortest_edge": 8}, crop_size=8)


def _text(library):
    letters = ["<|endoftext|>", "Ġ", *string.ascii_letters, *string.digits, *string.punctuation]
    vocabulary = {letter: index for index, letter in enumerate(letters)}
    config = library.GPT2Config(
        n_embd=WIDTH, n_layer=3, n_head=2, vocab_size=len(letters), bos_token_id=0, eos_token_id=0
    )
    return config, library.GPT2Tokenizer(vocab=vocabulary, merges=[])


def _audio(library):
    config = library.Wav2Vec2Config(
        **_SIZE,
        intermediate_size=WIDTH,
        conv_dim=[WIDTH, WIDTH],
        conv_kernel=[40, 10],
        conv_stride=[40, 8],
        num_conv_pos_embeddings=4,
        num_conv_pos_embedding_groups=2,
    )
    return config, library.Wav2Vec2FeatureExtractor()


def _video(library):
    config = library.VJEPA2Config(
        **_SIZE,
        crop_size=8,
        patch_size=8,
        frames_per_clip=2,
        pred_hidden_size=WIDTH,
        pred_num_hidden_layers=1,
        pred_num_attention_heads=2,
    )
    return config, library.VJEPA2VideoProcessor(crop_size=8)


_ARCHITECTURES = {"image": _image, "text": _text, "audio": _audio, "video": _video}


def _blocks(seed, side):
    blocks = np.random.default_rng(seed).integers(0, 256, (4, 4, 3), dtype=np.uint8)
    return blocks.repeat(side // 4, axis=0).repeat(side // 4, axis=1)


def write_image(path, seed):
    """Write a picture of coloured blocks, which differs from seed to seed."""
    from PIL import Image

    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(_blocks(seed, 32)).save(path)
    return path


def write_sound(path, pitches, seconds_each, rate=16_000):
    """Write a sequence of tones."""
    import soundfile

    path.parent.mkdir(parents=True, exist_ok=True)
    times = np.arange(round(seconds_each * rate)) / rate
    soundfile.write(path, np.sin(2 * np.pi * np.outer(pitches, times)).ravel() / 2, rate)
    return path


def write_video(path, seeds, rate=24):
    """Write a video with one picture of :func:`write_image` for each frame."""
    import av

    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate, width=32, height=32, options={"crf": "5"})
        for seed in seeds:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(_blocks(seed, 32), "rgb24")))
        container.mux(stream.encode())
    return path
