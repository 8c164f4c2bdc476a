package e2e

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/api"
	fleetsite "lintel/agent/site"
)

// shadowDoor needs no pins.
const shadowDoor = "doors: [{name: front, asks: any, shadow: true}]\n"

// device is an installation of a name, on a site's broker.
type device struct {
	*site
	name, broker string
	daemon       *process
}

func newDevice(t *testing.T, name, broker, yaml string) *device {
	d := &device{site: newSite(t), name: name, broker: broker}
	d.configure(yaml)
	return d
}

func (d *device) configure(yaml string) {
	text := fmt.Sprintf("device: %q\nlisten: '127.0.0.1:0'\ntime_zone: UTC\nmqtt: {url: %q}\n%s", d.name, d.broker, yaml)
	require.NoError(d, os.WriteFile(d.path("lintel.yaml"), []byte(text), 0o600))
}

func (d *device) up() *device {
	d.daemon = d.serve()
	return d
}

func (d *device) do(args ...string) string {
	d.Helper()
	o := d.try(args...)
	require.Zero(d, o.status, "%s: %v: %s%s", d.name, args, o.stdout, o.stderr)
	return o.stdout
}

func (d *device) refuses(words string, args ...string) {
	d.Helper()
	o := d.try(args...)
	require.NotZero(d, o.status, "%s: %v: %s", d.name, args, o.stdout)
	require.Contains(d, o.stdout+o.stderr, words, "%s: %v", d.name, args)
}

// fleet asks the daemon itself, since to poll with a command would take much of a core.
func (d *device) fleet() fleetsite.Status {
	client, err := api.Dial(d.Context(), d.path("data"))
	require.NoError(d, err)
	defer client.Close()
	status, err := api.GetFleet.Call(d.Context(), client, api.None{})
	require.NoError(d, err)
	return status
}

func (d *device) sees(name string) fleetsite.Device {
	all := d.fleet().Devices
	if i := slices.IndexFunc(all, func(other fleetsite.Device) bool { return other.Name == name && other.Role != "expelled" }); i >= 0 {
		return all[i]
	}
	return fleetsite.Device{}
}

func (d *device) code() string {
	d.eventually("the manager is connected", func() bool { return d.fleet().Connected })
	return run[fleetsite.Invitation](d.site, "fleet", "invite")[0].Code
}

// admit has another device join, and waits until it has everything.
func (d *device) admit(other *device) {
	other.do("fleet", "join", d.code())
	d.awaitStep(other)
}

func (d *device) awaitStep(other *device) {
	d.Helper()
	d.eventually(other.name+" is in step", func() bool { return d.sees(other.name).InStep && !other.fleet().Joining })
}
