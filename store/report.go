package store

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"lintel/store/durable"
)

const (
	// ReportFile tells of each repair, one to a line, until its reader deletes it.
	ReportFile = "recovery.txt"
	maxReports = 20
)

// reports holds the lines that the disk would not take.
type reports struct {
	mu      sync.Mutex
	unsaved []string
}

// Repairs lists the repairs that nobody has yet taken note of, the oldest first.
func (p *People) Repairs() []string {
	p.reports.mu.Lock()
	defer p.reports.mu.Unlock()
	return p.repairs()
}

func (p *People) repairs() []string {
	saved, _ := os.ReadFile(filepath.Join(p.dir, ReportFile)) // usually there is none
	lines := strings.FieldsFunc(strings.ToValidUTF8(string(saved), "?"), func(r rune) bool { return r < ' ' })
	return slices.Concat(lines, p.reports.unsaved)
}

func (p *People) report(format string, args ...any) {
	p.reports.mu.Lock()
	defer p.reports.mu.Unlock()
	p.reports.unsaved = append(newest(p.reports.unsaved), time.Now().Format(time.DateTime+" MST: ")+fmt.Sprintf(format, args...))
	lines := newest(p.repairs())
	if durable.Replace(filepath.Join(p.dir, ReportFile), []byte(strings.Join(lines, "\n")+"\n")) == nil {
		p.reports.unsaved = nil
	}
}

func newest(lines []string) []string { return lines[max(0, len(lines)-maxReports):] }
