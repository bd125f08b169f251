"""The catalogue's targets against those of neuralset, from which NeuralBench has its own."""

import numpy as np
import pytest
from PIL import Image

from cortally.catalog import read_task
from cortally.mlproject.data.embeddings import embed
from cortally.mlproject.data.events import Stimulus
from tests.simulated.encoders import use_tiny_encoder, write_sound


@pytest.fixture
def ours(monkeypatch, tmp_path):
    from neuralset.extractors.hf import HuggingFaceMixin

    monkeypatch.setattr(HuggingFaceMixin, "_download_huggingface_snapshot", lambda self: None)

    def target(task, stimulus):
        use_tiny_encoder(task, monkeypatch, tmp_path)
        return embed(read_task(task).problems()[0].dataset.labels.embedding, [stimulus], None)[0]

    return target


def test_an_image(ours, tmp_path):
    from neuralset import extractors
    from neuralset.events import etypes

    path = tmp_path / "wide.png"
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (9, 14, 3), np.uint8)).save(path)
    target = ours("eeg/image", Stimulus("wide", path))

    model = str(tmp_path / "tiny-image")
    peer = extractors.HuggingFaceImage(model_name=model, layers=0.6667, imsize=518)
    event = etypes.Image(start=0, duration=1, timeline="one", filepath=path)
    # The peer's processor resizes floats, and ours 8-bit pixels.
    np.testing.assert_allclose(target, peer(event, 0, 1), atol=2e-3)


def test_a_sentence(ours, tmp_path):
    from neuralset import extractors
    from neuralset.events import etypes

    target = ours("eeg/sentence", Stimulus("The cat sat."))

    peer = extractors.HuggingFaceText(
        model_name=str(tmp_path / "tiny-text"),
        event_types="Sentence",
        contextualized=False,
        layers=0.6667,
    )
    event = etypes.Sentence(start=0, duration=3, timeline="one", text="The cat sat.")
    np.testing.assert_allclose(target, peer(event, 0, 3), atol=1e-5)


def test_a_window_that_begins_before_its_sound(ours, tmp_path):
    from neuralset import extractors
    from neuralset.events import etypes

    path = write_sound(tmp_path / "tones.wav", [220, 3000, 700, 1500], 1)
    target = ours("eeg/speech", Stimulus("word", path, start=-0.25, duration=3))

    frames = extractors.Wav2Vec(
        model_name=str(tmp_path / "tiny-audio"), frequency=120.0, layers=[0.875, 0.917, 0.958, 1.0]
    )
    peer = extractors.meta.TimeAggregatedExtractor(
        extractor=frames, time_aggregation="mean", n_groups_concat=4
    )
    event = etypes.Audio(start=10, timeline="one", filepath=path)
    np.testing.assert_allclose(target, peer(event, 9.75, 3), atol=1e-3)
