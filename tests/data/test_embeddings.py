import io
import os
import shutil
import unicodedata

import numpy as np
import pandas as pd
import pytest
import torch
from pydantic import ValidationError

from cortally.base.errors import CortallyWarning, InputError
from cortally.catalog.labels import Embedding
from cortally.mlproject.data import embeddings
from cortally.mlproject.data.embeddings import embed, embedding_content, weights
from cortally.mlproject.data.embeddings.encoders import read_clips, window_mean
from cortally.mlproject.data.events import Stimulus
from tests.conftest import installed
from tests.simulated.encoders import (
    WIDTH,
    save_tiny_model,
    write_image,
    write_sound,
    write_video,
)

pytestmark = pytest.mark.quick

NAMES = ["café", "007", "dog"]
VECTORS = np.array([[0.5, -1.0], [2.0, 3.25], [4.0, 5.0]])
FRAME = pd.DataFrame({"item": NAMES, "a": VECTORS[:, 0], "b": VECTORS[:, 1]})


def stimuli(*items):
    return [Stimulus(item) for item in items]


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CORTALLY_CACHE", str(tmp_path / "cache"))


OWN_FILES = {
    "paired.npz": lambda path: np.savez(path, items=NAMES, vectors=VECTORS),
    "named.npz": lambda path: np.savez(path, **dict(zip(NAMES, VECTORS, strict=True))),
    "plain.csv": lambda path: FRAME.to_csv(path, index=False),
    "numbered.csv": lambda path: FRAME[::-1].to_csv(path),
    "excel.csv": lambda path: FRAME.to_csv(path, sep=";", decimal=",", encoding="cp1252"),
    "last.tsv": lambda path: FRAME[["a", "b", "item"]].to_csv(path, sep="\t", index=False),
}


@pytest.mark.parametrize("name", OWN_FILES)
def test_own_vectors_read_alike_however_they_are_saved(tmp_path, name):
    for each in (name, "paired.npz"):
        OWN_FILES[each](tmp_path / each)
    shown = stimuli("dog", "7", unicodedata.normalize("NFD", "café"), "dog")

    vectors = embed(Embedding(file=name), shown, tmp_path)

    assert vectors.dtype == np.float32
    assert vectors.tolist() == VECTORS[[2, 1, 0, 2]].tolist()
    assert embedding_content(Embedding(file=name), shown, tmp_path) == embedding_content(
        Embedding(file=str(tmp_path / "paired.npz")), shown[::-1], None
    )


def test_rows_of_a_bare_array_count_from_zero_and_decide_the_content(tmp_path):
    spec = Embedding(file="v.npy")
    np.save(tmp_path / "v.npy", VECTORS)
    before = embedding_content(spec, stimuli("2", "0"), tmp_path)

    assert embed(spec, stimuli("2", "0.0"), tmp_path).tolist() == VECTORS[[2, 0]].tolist()
    with pytest.raises(InputError, match=r"no vector for '3'.*rows are the items 0, 1, 2"):
        embed(spec, stimuli("1", "2", "3"), tmp_path)
    np.save(tmp_path / "v.npy", VECTORS[::-1])
    assert embedding_content(spec, stimuli("2", "0"), tmp_path) != before


def archive(**arrays):
    np.savez(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.csv", b"item,a\ncat,1\n", "no vector for 'dog'"),
        ("v.csv", b"item,a\ndog,1\ndog,2\n", "lists 'dog' twice"),
        ("v.csv", b"item,a,b\ndog,1,\n", "vectors of 'dog' have empty cells"),
        ("v.csv", b"item,a\ncat,1\ndog,one\n", "line 3: 'one' is not a number"),
        ("v.csv", b"dog,1,2\n", "no column named 'item'"),
        ("v.csv", b"item\ndog\n", "Save numbers"),
        ("v.npz", archive(items=np.array(["dog"], object), vectors=[[1]]), "never unpickled"),
        ("v.npz", archive(items=["dog"], vectors=VECTORS), "1 item but 3 vectors"),
        ("v.npz", archive(items=["dog"], vectors=[[1e300]]), "not finite"),
        ("v.npz", archive(names=["dog"], values=[[1]]), "Save either 'items' and 'vectors'"),
        ("v.npz", archive(dog=[1.0])[:-30], "cut short"),
        ("v.npz", None, "No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_own_vectors_are_refused_with_the_cause(tmp_path, name, content, message):
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        embed(Embedding(file=name), stimuli("dog"), tmp_path)


def test_a_setting_that_would_do_nothing_is_refused():
    with pytest.raises(ValidationError, match="'parts' applies only to encoders: audio"):
        Embedding(encoder="text", model="gpt2", parts=4)


def test_a_sound_window_is_zeros_outside_its_file():
    frames = np.arange(1.0, 121)[:, None]  # One second.
    window = Stimulus("word", start=-0.25, duration=2)

    halves_of_a_second = [sum(range(1, 31)) / 60, 60.5, sum(range(91, 121)) / 60, 0]
    assert window_mean(frames, window, 4).tolist() == halves_of_a_second


@pytest.fixture(scope="module")
def library():
    return installed("transformers")


@pytest.fixture
def pictures(tmp_path, library):
    """A tiny image encoder and four pictures."""
    save_tiny_model("image", tmp_path)
    shown = [Stimulus(f"{n}.png", write_image(tmp_path / f"{n}.png", n)) for n in range(4)]
    return Embedding(encoder="image", model="./tiny-image"), shown


def test_a_stopped_job_continues_and_a_finished_one_loads_no_model(pictures, tmp_path, monkeypatch):
    spec, shown = pictures
    load, encoded = embeddings.load_encoder, []

    def load_watched(*arguments):
        encoder = load(*arguments)

        def watched(stimulus):
            encoded.append(stimulus.item)
            if len(encoded) == 3:
                raise KeyboardInterrupt
            return encoder(stimulus)

        return watched

    monkeypatch.setattr(embeddings, "load_encoder", load_watched)
    with pytest.raises(KeyboardInterrupt):
        embed(spec, shown, tmp_path)
    vectors = embed(spec, shown, tmp_path)
    assert encoded == ["0.png", "1.png", "2.png", "2.png", "3.png"]
    assert len(np.unique(vectors, axis=0)) == 4

    entry = next((tmp_path / "cache").rglob("*.npy"))
    entry.write_bytes(entry.read_bytes()[:-4])
    assert (embed(spec, shown, tmp_path) == vectors).all()
    monkeypatch.setattr(embeddings, "load_encoder", None)
    assert (embed(spec, shown[::-1] * 2, tmp_path) == np.tile(vectors[::-1], (2, 1))).all()


def test_other_weights_pictures_or_depth_never_give_earlier_vectors(pictures, tmp_path):
    spec, shown = pictures

    def state():
        return embedding_content(spec, shown, tmp_path), embed(spec, shown, tmp_path).tobytes()

    states = [state()]
    write_image(shown[0].file, 99)
    states.append(state())
    save_tiny_model("image", tmp_path, seed=1)
    states.append(state())
    assert [len(set(values)) for values in zip(*states, strict=True)] == [3, 3]

    shallow = Embedding(encoder="image", model="./tiny-image", depth=0)
    assert embed(shallow, shown, tmp_path).tobytes() != states[-1][1]
    shutil.copytree(tmp_path / "tiny-image", tmp_path / "moved" / "tiny-image")
    assert embedding_content(spec, shown, tmp_path / "moved") == states[-1][0]


def test_a_bad_picture_or_checkpoint_is_named(pictures, tmp_path):
    from safetensors.numpy import load_file, save_file

    spec, shown = pictures
    shown[1].file.write_bytes(shown[1].file.read_bytes()[:60])
    with pytest.raises(InputError, match=r"Cannot encode .*1\.png"):
        embed(spec, shown, tmp_path)
    shown[2].file.unlink()
    with pytest.raises(InputError, match=r"Cannot find 1 stimulus file: .*2\.png"):
        embedding_content(spec, shown, tmp_path)

    checkpoint = tmp_path / "tiny-image" / "model.safetensors"
    save_file({k: v for k, v in load_file(checkpoint).items() if "cls" not in k}, checkpoint)
    with pytest.raises(InputError, match=r"no weights for embeddings\.cls_token"):
        embed(spec, shown[:1], tmp_path)


def test_a_branch_keeps_its_first_commit_and_another_commit_is_other_content(tmp_path, monkeypatch):
    spec, shown = Embedding(encoder="text", model="lab/model"), stimuli("A sentence.")
    commits = iter(["a" * 40, "b" * 40])
    monkeypatch.setattr(weights, "_ask_hub", lambda name, revision: next(commits))

    first = embedding_content(spec, shown, None)
    assert embedding_content(spec, shown, None) == first
    monkeypatch.setenv("CORTALLY_CACHE", str(tmp_path / "another machine"))
    assert embedding_content(spec, shown, None) != first
    assert embedding_content(spec.model_copy(update={"revision": "a" * 40}), shown, None) == first


def test_another_stretch_of_a_sound_is_other_content(tmp_path):
    spec = Embedding(encoder="audio", model="lab/model", revision="a" * 40)
    (path := tmp_path / "story.wav").write_bytes(b"sound")

    early, late = ([Stimulus("word", path, start, 3)] for start in (1, 2))
    assert embedding_content(spec, early, None) != embedding_content(spec, late, None)


def test_words_are_spacys_vectors_and_unknown_ones_are_named(tmp_path):
    spacy = installed("spacy")
    language = spacy.load(save_tiny_model("word", tmp_path))
    words = ["bat", "cat-hat", "zebra"]

    with pytest.warns(CortallyWarning, match="all zeros for 1 item .*'zebra'"):
        vectors = embed(Embedding(encoder="word", model="./tiny-word"), stimuli(*words), tmp_path)

    assert vectors.tolist() == [language(word).vector.tolist() for word in words]
    with pytest.raises(InputError, match="python -m spacy download xx_absent_lg"):
        embed(Embedding(encoder="word", model="xx_absent_lg"), stimuli("bat"), tmp_path)


def test_a_video_is_the_mean_of_its_quarter_seconds(tmp_path, library):
    import av

    path = write_video(tmp_path / "clip.mp4", range(24))
    with av.open(str(path)) as container:
        frames = np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode()])
    clips = frames[[[3, 6], [9, 12], [15, 18], [21, 23]]]
    assert np.array_equal(list(read_clips(path, 2)), clips)

    folder = save_tiny_model("video", tmp_path)
    inputs = library.AutoVideoProcessor.from_pretrained(folder)(list(clips), return_tensors="pt")
    states = hidden_states(library.AutoModel.from_pretrained(folder), inputs)
    spec = Embedding(encoder="video", model=str(folder), depth=0.6667)
    vectors = embed(spec, [Stimulus("clip", path)], None)
    assert vectors.shape == (1, WIDTH)
    np.testing.assert_allclose(vectors[0], states[2].mean(axis=(0, 1)), atol=1e-5)


def hidden_states(model, inputs):
    with torch.inference_mode():
        return [state.numpy() for state in model(**inputs, output_hidden_states=True).hidden_states]


def from_hub(library, name, processor):
    if not {"CORTALLY_TEST_DOWNLOADS", "CORTALLY_TEST_FORBID_SKIPS"} & os.environ.keys():
        pytest.skip(f"set CORTALLY_TEST_DOWNLOADS=1 to download {name}")
    return library.AutoModel.from_pretrained(name), processor.from_pretrained(name)


def test_pretrained_text_equals_the_library_and_is_then_known_offline(library, monkeypatch):
    name, texts = "distilbert/distilgpt2", ["The cat sat on the mat.", "Hello"]
    model, tokenizer = from_hub(library, name, library.AutoTokenizer)
    spec = Embedding(encoder="text", model=name, depth=0.6667)

    vectors = embed(spec, stimuli(*texts), None)

    for text, vector in zip(texts, vectors, strict=True):
        states = hidden_states(model, tokenizer(text, return_tensors="pt"))
        np.testing.assert_allclose(vector, states[4][0].mean(axis=0), atol=1e-4)
    with pytest.raises(InputError, match=r"has 2000 tokens, and .* takes 1 to 1024"):
        embed(spec, stimuli(" word" * 2000), None)
    monkeypatch.setattr(weights, "_ask_hub", None)
    monkeypatch.setattr(embeddings, "load_encoder", None)
    assert (embed(spec, stimuli(*texts), None) == vectors).all()


def test_a_pretrained_image_equals_the_library(library, tmp_path):
    from PIL import Image

    name, path = "facebook/dinov2-small", write_image(tmp_path / "a.png", 0)
    model, processor = from_hub(library, name, library.AutoImageProcessor)
    spec = Embedding(encoder="image", model=name, depth=0.6667, image_size=518)

    image = Image.open(path).resize((518, 518), Image.Resampling.BILINEAR)
    states = hidden_states(model, processor(image, return_tensors="pt"))
    vectors = embed(spec, [Stimulus("a", path)], None)
    np.testing.assert_allclose(vectors[0], states[8][0].mean(axis=0), atol=1e-4)


def test_a_pretrained_sound_equals_the_library(library, tmp_path):
    import soundfile

    name, path = "facebook/wav2vec2-base-960h", write_sound(tmp_path / "a.wav", [220, 700], 1)
    model, extractor = from_hub(library, name, library.AutoFeatureExtractor)
    # The first two depths are one hidden state, which counts once.
    spec = Embedding(encoder="audio", model=name, depth=[0.875, 0.9, 1], parts=2)

    inputs = extractor(soundfile.read(path)[0], sampling_rate=16_000, return_tensors="pt")
    states = hidden_states(model, inputs)
    frames = torch.from_numpy((states[10] + states[12]) / 2).transpose(1, 2)
    frames = torch.nn.functional.interpolate(frames, 240)[0].numpy()
    vectors = embed(spec, [Stimulus("a", path, start=0.5, duration=1)], None)
    expected = np.concatenate([frames[:, 60:120].mean(axis=1), frames[:, 120:180].mean(axis=1)])
    np.testing.assert_allclose(vectors[0], expected, atol=2e-3)
