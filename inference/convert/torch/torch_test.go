package torch_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/inference/convert/torch"
	"lintel/testkit"
)

func requireRefused(t *testing.T, content []byte) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "weights.pth")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	_, err := torch.Load(path)
	require.ErrorContains(t, err, "not a usable .pth file")
}

func TestOtherFilesAreRefused(t *testing.T) {
	for _, content := range []string{"", string(make([]byte, 4096)), "<html>Not found</html>", "\x80\x02K\x01."} {
		requireRefused(t, []byte(content))
	}
}

const faceBoxes = "mirror/cleardusk/3DDFA_V2/1b6c67601abffc1e9f248b291708aef0e43b55ae/FaceBoxes/weights/FaceBoxesProd.pth"

func TestNoWeightIsLeftOut(t *testing.T) {
	weights, err := torch.Load(testkit.Shared(t, faceBoxes))
	require.NoError(t, err)
	weights["gate.weight"] = torch.Tensor{}
	_, err = torch.FaceBoxes(weights, 64, 64)
	require.ErrorContains(t, err, `no place for the tensor "gate.weight"`)
}

func TestCutFilesAreRefused(t *testing.T) {
	content, err := os.ReadFile(testkit.Shared(t, faceBoxes))
	require.NoError(t, err)
	for length := len(content) / 2; length > 0; length /= 3 {
		requireRefused(t, content[:length])
	}
}

func TestWeightsOfAnotherNetworkAreRefused(t *testing.T) {
	_, err := torch.FaceBoxes(torch.Weights{}, 64, 64)
	require.ErrorContains(t, err, `no tensor "conv1.conv.weight"`)
	_, err = torch.MiniFASNet(torch.Weights{"conv1.conv.weight": {Dims: []int{1, 5, 1, 1}, Data: make([]float32, 5)}}, 80, 80)
	require.ErrorContains(t, err, "5 weights do not make")
}
