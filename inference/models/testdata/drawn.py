"""Prints drawn.json: what other runtimes make of the authors' files on a drawn face.

Usage: drawn.py YUNET.onnx AIZOO.tflite (needs numpy, onnx, onnxruntime and openvino)
"""

import json
import sys

import numpy as np
import onnx
import onnxruntime
import openvino

WIDTH, HEIGHT = 192, 160
# Centre, radii and BGR colour of each ellipse; drawn_test.go paints the same.
SHAPES = [
    [96, 80, 300, 300, 150, 120, 90],
    [96, 66, 40, 44, 30, 35, 50],
    [96, 82, 33, 44, 130, 160, 215],
    [82, 72, 6, 3, 40, 30, 30],
    [110, 72, 6, 3, 40, 30, 30],
    [96, 90, 5, 3, 90, 115, 175],
    [96, 105, 12, 4, 80, 80, 170],
]

picture = np.zeros((1, HEIGHT, WIDTH, 3), np.float32)
y, x = np.mgrid[:HEIGHT, :WIDTH]
for cx, cy, rx, ry, *colour in SHAPES:
    picture[0, ((x - cx) * ry) ** 2 + ((y - cy) * rx) ** 2 <= (rx * ry) ** 2] = colour


def highest(values: np.ndarray, count: int) -> dict[str, object]:
    values = values.ravel()
    return {"length": values.size, "at": {int(i): round(float(values[i]), 5) for i in np.argsort(-values)[:count]}}


yunet = onnx.load(sys.argv[1])
for tensor in [*yunet.graph.input, *yunet.graph.output]:
    tensor.type.tensor_type.ClearField("shape")
yunet.graph.ClearField("value_info")
found = onnxruntime.InferenceSession(yunet.SerializeToString()).run(None, {"input": picture.transpose(0, 3, 1, 2)})

aizoo = openvino.Core().read_model(sys.argv[2])
aizoo.reshape(picture.shape)
scores = openvino.compile_model(aizoo, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(picture[..., ::-1] / 255)[1]
LAST_HEAD = 4  # anchors at this size

print(
    json.dumps(
        {
            "width": WIDTH,
            "height": HEIGHT,
            "shapes": SHAPES,
            "outputs": {"yunet": [highest(o, 4) for o in found[:9]], "aizoo": [highest(scores[0, :-LAST_HEAD], 24)]},
        }
    )
)
