"""InsightFace and faiss, doing the work of each row of `make bench`. Each task prints one JSON object."""

import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import TypeVar

import cv2
import numpy as np

T = TypeVar("T")
R = TypeVar("R")

# Above the 0.4 that is usual, since one camera makes strangers alike.
THRESHOLD = 0.5
DETECTOR, EMBEDDER = "det_500m.onnx", "w600k_mbf.onnx"


class OpenVINO:
    """A network of one fixed size, which answers InsightFace as an ONNX Runtime session does."""

    def __init__(self, file: Path, width: int, height: int) -> None:
        import openvino

        core = openvino.Core()
        # With its cache, OpenVINO too starts from models that are already converted.
        core.set_property({"CACHE_DIR": "openvino"})
        model = core.read_model(file)
        model.reshape([1, 3, height, width])
        self.model = core.compile_model(model, "CPU", {"INFERENCE_NUM_THREADS": 1, "PERFORMANCE_HINT": "LATENCY"})
        self.request = self.model.create_infer_request()

    def get_inputs(self) -> list[SimpleNamespace]:
        return [SimpleNamespace(name=port.any_name, shape=list(port.shape)) for port in self.model.inputs]

    def get_outputs(self) -> list[SimpleNamespace]:
        return [SimpleNamespace(name=port.any_name, shape=list(port.shape)) for port in self.model.outputs]

    def run(self, _: list[str], feed: dict[str, np.ndarray]) -> list[np.ndarray]:
        return list(self.request.infer(list(feed.values()), share_inputs=True, share_outputs=True).values())


class Shipped:
    """FaceAnalysis with its defaults, but for one thread, as there is one core."""

    def __init__(self, models: Path) -> None:
        import onnxruntime
        from insightface.app import FaceAnalysis

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.app = FaceAnalysis(str(models), providers=["CPUExecutionProvider"], sess_options=options)
        self.app.prepare(0)
        self.embedder = self.app.models["recognition"]

    def embeddings(self, picture: np.ndarray) -> list[np.ndarray]:
        return [face.normed_embedding for face in self.app.get(picture)]


class Tuned:
    """The detector at half the frame's size, and both networks on OpenVINO."""

    def __init__(self, models: Path) -> None:
        from insightface.model_zoo import ArcFaceONNX

        self.models = models
        self.embedder = ArcFaceONNX(str(models / EMBEDDER), OpenVINO(models / EMBEDDER, 112, 112))
        self.detector = None

    def embeddings(self, picture: np.ndarray) -> list[np.ndarray]:
        from insightface.model_zoo import SCRFD
        from insightface.utils.face_align import norm_crop

        if self.detector is None:
            height, width = (-(-side // 64) * 32 for side in picture.shape[:2])
            self.detector = SCRFD(session=OpenVINO(self.models / DETECTOR, width, height))
        _, points = self.detector.detect(picture)
        return [unit(self.embedder.get_feat(norm_crop(picture, five))[0]) for five in points]


Peer = Shipped | Tuned


def unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)


def timed(work: Callable[[T], R], items: Sequence[T]) -> tuple[float, list[R]]:
    """Returns the milliseconds of CPU time for each item, once warm, and the results."""
    work(items[0])
    start = time.process_time()
    results = [work(item) for item in items]
    return 1000 * (time.process_time() - start) / len(items), results


def namer(peer: Peer) -> Callable[[np.ndarray], list[str]]:
    with np.load("gallery.npz") as gallery:
        names, templates = gallery["names"], gallery["templates"]

    def name(picture: np.ndarray) -> list[str]:
        scores = [templates @ embedding for embedding in peer.embeddings(picture)]
        return [str(names[s.argmax()]) for s in scores if s.max() >= THRESHOLD]

    return name


def frames(source: str) -> Iterator[np.ndarray]:
    video = cv2.VideoCapture(source, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    while (frame := video.read()[1]) is not None:
        yield frame


def enrol(peer: Peer, folder: str) -> dict[str, object]:
    files = sorted(Path(folder).glob("*/*"))
    templates = [peer.embeddings(cv2.imread(str(file)))[0] for file in files]
    names = [file.parent.name for file in files]
    np.savez("gallery.npz", names=names, templates=templates)
    return {"names": names}


def video(peer: Peer, clip: str) -> dict[str, object]:
    name = namer(peer)
    name(next(frames(clip)))
    start = time.process_time()
    named = [name(frame) for frame in frames(clip)]
    ms = 1000 * (time.process_time() - start) / len(named)
    return {"ms": ms, "frames": len(named), "names": sorted({name for names in named for name in names})}


def watch(peer: Peer, camera: str) -> dict[str, object]:
    """Prints each name that it sees, until it is killed."""
    name = namer(peer)
    for frame in frames(camera):
        for person in name(frame):
            print(json.dumps({"names": [person]}), flush=True)
    return {}


def photos(peer: Peer, *files: str) -> dict[str, object]:
    name = namer(peer)
    ms, named = timed(lambda file: name(cv2.imread(file)), files)
    return {"ms": ms, "names": [",".join(names) for names in named]}


def start(peer: Peer, file: str) -> dict[str, object]:
    return {"names": namer(peer)(cv2.imread(file))}


def embed(peer: Peer, file: str) -> dict[str, object]:
    """Embeds aligned crops, and gives the cosine of each with the next."""
    crops = np.fromfile(file, np.uint8).reshape(-1, 112, 112, 3)
    ms, found = timed(lambda crop: unit(peer.embedder.get_feat(crop)[0]), crops)
    return {"ms": ms, "scores": [float(a @ b) for a, b in zip(found, found[1:], strict=False)]}


def search(templates_file: str, probes_file: str) -> dict[str, object]:
    import faiss

    templates, probes = (np.fromfile(file, np.float32).reshape(-1, 512) for file in (templates_file, probes_file))
    faiss.omp_set_num_threads(1)
    index = faiss.IndexScalarQuantizer(512, faiss.ScalarQuantizer.QT_8bit, faiss.METRIC_INNER_PRODUCT)
    index.train(templates)
    index.add(templates)
    ms, best = timed(lambda probe: index.search(probe[None], 2)[1][0, 0], probes)
    return {"ms": ms, "names": [str(row) for row in best]}


def main(way: str, models: str, task: str, *arguments: str) -> dict[str, object]:
    cv2.setNumThreads(1)
    if way == "faiss":
        return search(*arguments)
    tasks: list[Callable[..., dict[str, object]]] = [enrol, video, watch, photos, start, embed]
    peer = Tuned(Path(models)) if way == "tuned" else Shipped(Path(models))
    return {t.__name__: t for t in tasks}[task](peer, *arguments)


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])), flush=True)
