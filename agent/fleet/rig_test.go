package fleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// disk is a door's data in memory.
type disk struct {
	sync.Mutex // of edits
	mu         sync.Mutex
	contents
	full   bool
	writes int
	// applied is told of each change.
	applied func(Change)
}

type contents struct {
	records           map[string]Record
	kept, attachments map[string][]byte
	state             []byte
}

func (c contents) clone() contents {
	return contents{maps.Clone(c.records), maps.Clone(c.kept), maps.Clone(c.attachments), c.state}
}

func (d *disk) with(do func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	do()
}

func (d *disk) snapshot() (c contents) {
	d.with(func() { c = d.clone() })
	return c
}

func (d *disk) get(id string) (r Record) {
	d.with(func() { r = d.records[id] })
	return r
}

func (d *disk) write(do func()) (err error) {
	d.with(func() {
		if d.full {
			err = errors.New("the disk is full")
			return
		}
		d.writes++
		do()
	})
	return err
}

func (d *disk) IDs() ([]string, error) { return slices.Collect(maps.Keys(d.snapshot().records)), nil }

func (d *disk) Read(id string, _ Facts) (Record, error) { return d.get(id), nil }

func (d *disk) Apply(changes []Change) error {
	return d.write(func() {
		for _, c := range changes {
			if d.records[c.ID], d.kept[c.ID] = c.Record, c.Kept; c.Kept == nil {
				delete(d.records, c.ID)
				delete(d.kept, c.ID)
			}
			if d.applied != nil {
				d.applied(c)
			}
		}
	})
}

func (d *disk) Kept(id string) (kept []byte, _ error) {
	d.with(func() { kept = d.kept[id] })
	return kept, nil
}

func (d *disk) EachKept(fn func(string, []byte)) error {
	for id, kept := range d.snapshot().kept {
		fn(id, kept)
	}
	return nil
}

func (d *disk) Attachment(id string) (attachment []byte, _ error) {
	d.with(func() { attachment = d.attachments[id] })
	return attachment, nil
}

func (d *disk) State() ([]byte, error)      { return d.snapshot().state, nil }
func (d *disk) SetState(state []byte) error { return d.write(func() { d.state = state }) }

// device is a node on a disk.
type device struct {
	*Node
	t       require.TestingT
	options Options
	disk    *disk
	stop    func()
}

func newDevice(t require.TestingT, name string, dial func(context.Context) (Link, error)) *device {
	d := &device{t: t, disk: &disk{contents: contents{map[string]Record{}, map[string][]byte{}, map[string][]byte{}, nil}}}
	d.options = Options{
		Name: name, Local: d.disk, Dial: dial, Lasting: []string{"policy"}, Urgent: []string{"lockdown"}, Log: slog.New(slog.DiscardHandler),
		Note: func() []byte { return []byte("note of " + name) },
		Answer: func(_ context.Context, from string, request []byte) ([]byte, error) {
			return fmt.Appendf(nil, "%s to %s: %s", name, from, request), nil
		},
	}
	d.start()
	return d
}

func (d *device) start() {
	node, err := Open(d.options)
	require.NoError(d.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = node.Run(ctx) })
	d.Node, d.stop = node, func() { cancel(); running.Wait() }
}

func (d *device) restart() {
	d.stop()
	d.start()
}

func (d *device) restore(backup contents) {
	d.stop()
	d.disk.with(func() { d.disk.contents = backup.clone() })
	d.start()
}

func (d *device) id() string { return d.Status().ID }

func (d *device) member(name string) Member {
	members := d.Status().Members
	i := slices.IndexFunc(members, func(m Member) bool { return m.Name == name && m.Role != Expelled })
	require.NotEqual(d.t, -1, i, "%s does not know %s", d.options.Name, name)
	return members[i]
}

func (d *device) self() Member { return d.member(d.options.Name) }

func (d *device) edit(id string, change func(*Record)) {
	d.disk.Lock()
	defer d.disk.Unlock()
	d.disk.with(func() {
		if r := d.disk.records[id]; !r.Erased {
			next := Record{ID: id, Facts: Facts{"name": []byte("name of " + id)}}
			maps.Copy(next.Facts, r.Facts)
			change(&next)
			d.disk.records[id] = next
		}
	})
	d.Changed(id)
}

func (d *device) set(id, key, value string) {
	d.edit(id, func(r *Record) { r.Facts[key] = []byte(value) })
}

func (d *device) unset(id, key string) { d.edit(id, func(r *Record) { delete(r.Facts, key) }) }

// erase loses the kept copy, as the loss of a person's key does.
func (d *device) erase(id string) {
	d.edit(id, func(r *Record) {
		*r = Record{ID: id, Erased: true}
		delete(d.disk.kept, id)
		delete(d.disk.attachments, id)
	})
}

func (d *device) fact(id, key string) string { return string(d.disk.get(id).Facts[key]) }

func (d *device) join(manager *device) {
	code, err := manager.Invite()
	require.NoError(d.t, err)
	require.NoError(d.t, d.joinWith(code))
}

func (d *device) joinWith(code string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	return d.Join(ctx, code)
}

// seize hands over the device's session, as a thief would have it.
func (d *device) seize(do func(*session)) {
	defer d.lock()()
	require.NotNil(d.t, d.session)
	do(d.session)
}

func (d *device) topic(kind, id string) string {
	defer d.lock()()
	return d.site.topics.at(kind, d.site.slot(id))
}

// disagreement names the first device that is not current, or holds other records than the first.
func disagreement(devices []*device) string {
	for _, d := range devices {
		if s := d.Status(); s.Joining || !s.Connected || !d.self().Current {
			return fmt.Sprintf("%s is not current: joining %v, connected %v, %d records, fault %v", d.options.Name, s.Joining, s.Connected, s.Records, s.Fault)
		}
	}
	want := devices[0].disk.snapshot().records
	for _, d := range devices {
		if !maps.EqualFunc(want, d.disk.snapshot().records, func(a, b Record) bool { return a.Erased == b.Erased && a.Facts.Equal(b.Facts) }) {
			return d.options.Name + " holds other records"
		}
		if d.Role().Manages() && !d.member(devices[len(devices)-1].options.Name).Current {
			return d.options.Name + " has not heard from the last"
		}
	}
	return ""
}

func converge(t require.TestingT, devices ...*device) {
	began := time.Now()
	for {
		time.Sleep(250 * time.Millisecond)
		fault := disagreement(devices)
		if fault == "" {
			return
		}
		require.Less(t, time.Since(began), 4*time.Minute, fault)
	}
}

// rig is a site on a broker in memory, in simulated time.
type rig struct {
	*memoryBroker
	t                      require.TestingT
	all                    []*device
	founder, manager, door *device
}

func newRig(t interface {
	require.TestingT
	Cleanup(func())
},
) *rig {
	r := &rig{memoryBroker: newMemoryBroker(), t: t}
	t.Cleanup(func() {
		for _, d := range r.all {
			d.stop()
		}
	})
	r.founder = r.device("founder")
	r.founder.set("ada", "card", "1")
	require.NoError(t, r.founder.Found())
	r.manager, r.door = r.admit("manager", r.founder), r.admit("door", r.founder)
	require.NoError(t, r.founder.Promote(r.manager.id()))
	r.converge()
	return r
}

func simulate(t *testing.T, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) { test(t, newRig(t)) })
}

func (r *rig) device(name string) *device {
	d := newDevice(r.t, name, func(context.Context) (Link, error) { return r.dial(name) })
	r.all = append(r.all, d)
	return d
}

func (r *rig) admit(name string, by *device) *device {
	d := r.device(name)
	d.join(by)
	return d
}

func (r *rig) converge() { converge(r.t, r.all...) }
