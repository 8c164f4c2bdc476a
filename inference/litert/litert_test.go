package litert_test

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/inference/convert"
	"lintel/inference/convert/converttest"
	"lintel/inference/convert/graph"
	"lintel/inference/litert"
)

// doubler gives twice each byte of a picture of two pixels.
func doubler(t *testing.T) []byte {
	t.Helper()
	g := graph.New(graph.Shape{H: 1, W: 2, C: 3})
	g.Outputs = []int{0}
	model, err := convert.Network{Graph: g, Input: convert.Input{Scale: 2}}.Float()
	require.NoError(t, err)
	return model
}

func load(t *testing.T, options litert.Options) *litert.Network {
	t.Helper()
	network, err := converttest.Runtime(t).LoadBytes(doubler(t), options)
	require.NoError(t, err)
	t.Cleanup(network.Close)
	return network
}

func TestNetworksRunSideBySide(t *testing.T) {
	for threads := range 4 {
		t.Run(fmt.Sprint(threads, " threads"), func(t *testing.T) {
			t.Parallel()
			network := load(t, litert.Options{Threads: threads})
			for i := range 256 {
				got := converttest.Run(t, network, []byte{byte(i), byte(threads), 2, 3, 4, 255})
				require.Equal(t, []float32{float32(2 * i), float32(2 * threads), 4, 6, 8, 510}, got)
				if i%64 == 0 {
					runtime.GC()
				}
			}
		})
	}
}

func TestRunAllocatesNothing(t *testing.T) {
	network := load(t, litert.Options{})
	var err error
	require.Zero(t, testing.AllocsPerRun(200, func() { err = network.Run() }))
	require.NoError(t, err)
}

func TestAClosedNetworkIsHarmless(t *testing.T) {
	network := load(t, litert.Options{})
	converttest.Run(t, network, []byte{1, 2, 3, 4, 5, 6})
	network.Close()
	require.ErrorContains(t, network.Run(), "closed")
	require.EqualValues(t, 12, network.Output(0)[5])
}

func TestBadModelsAndSizesAreErrors(t *testing.T) {
	library, model := converttest.Runtime(t), doubler(t)
	for _, bad := range [][]byte{nil, []byte("not a model"), model[:len(model)/2]} {
		_, err := library.LoadBytes(bad, litert.Options{})
		require.Error(t, err)
	}
	_, err := library.LoadBytes(model, litert.Options{Width: 4})
	require.ErrorContains(t, err, "4x0")
	_, err = litert.Open(os.DevNull)
	require.ErrorContains(t, err, "load LiteRT")
}

// TFLite prints only on its first use in a process, so this needs a new one.
func TestOnlyGoWritesToTheTerminal(t *testing.T) {
	const child = "LITERT_TEST_CHILD"
	if os.Getenv(child) != "" {
		require.NoError(t, load(t, litert.Options{}).Run())
		fmt.Fprintln(os.Stderr, "from Go")
		return
	}
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	command.Env = append(os.Environ(), child+"=1")
	output, err := command.CombinedOutput()
	require.NoError(t, err)
	require.Regexp(t, `^from Go\nPASS\n(coverage: .*\n)?$`, string(output))
}
