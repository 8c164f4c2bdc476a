package control

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"lintel/agent/config"
	"lintel/store/durable"
)

// A door is known only by its name. So if one in lockdown leaves the
// configuration, each door that is new may be that one, and starts in lockdown.

// gone lists the flags of doors that are no longer among these.
func (l lockdowns) gone(doors []config.Door) (names []string) {
	files, _ := os.ReadDir(string(l)) // there may be none yet
	for _, f := range files {
		if name := f.Name(); name != everyDoor && !slices.ContainsFunc(doors, func(d config.Door) bool { return d.Name == name }) {
			names = append(names, name)
		}
	}
	return names
}

// handedOn is the length of a flag that has had its heirs. It still holds if its own door comes back.
const handedOn = 2

func (l lockdowns) awaitsHeir(door string) bool {
	info, err := os.Stat(filepath.Join(string(l), door))
	return l.has(door) && (err != nil || info.Size() != handedOn)
}

func (l lockdowns) inherits(door string, doors []config.Door) bool {
	return !durable.Exists(filepath.Join(string(l), door)) && slices.ContainsFunc(l.gone(doors), l.awaitsHeir)
}

// handOn saves what is inherited. It forgets the doors that have gone and were
// not in lockdown, so that their names count as new.
func (l lockdowns) handOn(doors []config.Door) (failed error) {
	heirs := slices.DeleteFunc(slices.Clone(doors), func(d config.Door) bool { return !l.inherits(d.Name, doors) })
	for _, d := range heirs {
		if err := l.save(d.Name, true); err != nil {
			return err
		}
	}
	for _, name := range l.gone(doors) {
		if path := filepath.Join(string(l), name); !l.has(name) {
			failed = errors.Join(failed, os.Remove(path))
		} else if len(heirs) > 0 {
			failed = errors.Join(failed, os.Truncate(path, handedOn))
		}
	}
	return failed
}

func (l lockdowns) forget(names []string) (failed error) {
	for _, name := range names {
		failed = errors.Join(failed, os.Remove(filepath.Join(string(l), name)))
	}
	return failed
}
