package delegate

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSpecsAreChecked(t *testing.T) {
	check := func(s Spec) error { return errors.Join(s.CheckName(), s.CheckOptions(), s.CheckModels()) }
	for _, good := range []Spec{
		{}, {Name: Auto}, {Name: CPU}, {Name: GPU, Options: []string{"software=true"}}, {Name: NNAPI, Options: []string{"library=/opt/nn.so"}},
		{Name: "/lib/plugin.so", Options: []string{"device=usb:0", "backends=GpuAcc,CpuAcc", "empty="}, Models: "/models"},
	} {
		require.NoError(t, check(good))
	}
	for reason, bad := range map[string]Spec{
		"full path":             {Name: "libedgetpu.so.1"},
		`"GPU" is not`:          {Name: "GPU"},
		"key=value":             {Name: "/lib/plugin.so", Options: []string{"usb"}},
		"no space":              {Name: "/lib/plugin.so", Options: []string{"device = usb"}},
		"they are for a plugin": {Options: []string{"software=true"}},
		"gpu takes only":        {Name: GPU, Options: []string{"device=usb"}},
		"their vendor's plugin": {Name: NNAPI, Models: "/models"},
	} {
		require.ErrorContains(t, check(bad), reason)
	}
}
