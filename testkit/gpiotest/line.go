package gpiotest

import (
	"slices"
	"time"
)

// Line is a pin. Its levels are voltages, whatever polarity a program asked for.
// As an output it keeps its level when its holder dies.
type Line struct {
	board  *Board
	name   string
	offset uint32

	holder       *request
	high, driven bool
	levels       []Level
}

// Level is a voltage that a program put on a line.
type Level struct {
	High bool
	At   time.Time
}

func (l *Line) record(high bool) {
	if len(l.levels) == 0 || high != l.high {
		l.levels = append(l.levels, Level{high, time.Now()})
	}
	l.high = high
}

func (l *Line) held() bool { return l.holder != nil && l.holder.alive() }

// Levels is the level at which the line first became an output, and every change since.
func (l *Line) Levels() []Level {
	l.board.mu.Lock()
	defer l.board.mu.Unlock()
	return slices.Clone(l.levels)
}

// Trace is Levels as text, such as "010" for one high pulse.
func (l *Line) Trace() (trace string) {
	for _, level := range l.Levels() {
		trace += map[bool]string{false: "0", true: "1"}[level.High]
	}
	return trace
}

// High reports the present level. An input that nothing drives follows its bias.
func (l *Line) High() bool {
	l.board.mu.Lock()
	defer l.board.mu.Unlock()
	return l.high
}

// Held reports whether a living program has claimed the line.
func (l *Line) Held() bool {
	l.board.mu.Lock()
	defer l.board.mu.Unlock()
	return l.held()
}

// Drive puts a level on an input from outside, before or after it is claimed.
func (l *Line) Drive(high bool) { l.Play(Level{high, time.Now()}) }

// Play queues the edges of several levels at once, each stamped with its own time.
func (l *Line) Play(levels ...Level) {
	l.board.mu.Lock()
	defer l.board.mu.Unlock()
	var edges []byte
	for _, level := range levels {
		edges = append(edges, l.drive(level)...)
	}
	l.queue(edges)
}

func (l *Line) drive(level Level) (edge []byte) {
	if level.High != l.high && l.held() {
		edge = l.holder.edge(l, level.High, level.At)
	}
	l.high, l.driven = level.High, true
	return edge
}

func (l *Line) queue(edges []byte) {
	if len(edges) > 0 {
		// It fails only if the holder has just died.
		_, _ = l.holder.events.Write(edges)
	}
}

// Overflow makes it look as if the kernel's queue had just dropped an edge of this claimed line.
func (l *Line) Overflow() {
	l.board.mu.Lock()
	defer l.board.mu.Unlock()
	l.holder.sequence++
}
