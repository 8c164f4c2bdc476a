package site

import (
	"sync"

	"lintel/agent/replica"
)

// receipts gathers additions and changes until flush, as an import comes in many
// small deliveries, and each would be journalled by itself.
type receipts struct {
	tell func(replica.Receipt)

	mu      sync.Mutex
	waiting replica.Receipt
}

func (r *receipts) add(news replica.Receipt) {
	r.mu.Lock()
	defer r.mu.Unlock()
	w := &r.waiting
	w.Added, w.Changed = append(w.Added, news.Added...), append(w.Changed, news.Changed...)
	if w.Erased, w.Policy, w.Lockdown = news.Erased, news.Policy, news.Lockdown; news.Erased != nil || news.Policy || news.Lockdown {
		r.tellNow()
	}
}

func (r *receipts) flush() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.waiting.Added != nil || r.waiting.Changed != nil {
		r.tellNow()
	}
}

func (r *receipts) tellNow() {
	r.tell(r.waiting)
	r.waiting = replica.Receipt{}
}
