package replica

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"lintel/face"
	"lintel/store"
)

const (
	fetchTime = 10 * time.Second
	// A round ends after mostMisses people whose crops did not come, and the next begins after retryAfter.
	mostMisses = 3
	retryAfter = 30 * time.Second
	cropHeader = 4
)

// Attachment is all of a person's crops that are here. Their digests tell them apart.
func (r *Replica) Attachment(id string) (crops []byte, _ error) {
	person, err := r.people.Get(id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	for _, t := range person.Templates {
		if crop, err := r.people.Crop(id, t.ID); err == nil {
			crops = appendCrop(crops, crop)
		}
	}
	return crops, err
}

func appendCrop(b []byte, crop face.Image) []byte {
	return append(binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(b, uint16(crop.Width)), uint16(crop.Height)), crop.Pix...)
}

// cropsIn reads an attachment, as far as that is whole.
func cropsIn(b []byte) map[digest]face.Image {
	crops := map[digest]face.Image{}
	for len(b) > cropHeader {
		width, height := int(binary.BigEndian.Uint16(b)), int(binary.BigEndian.Uint16(b[2:]))
		end := cropHeader + 3*width*height
		if end == cropHeader || end > len(b) {
			break
		}
		crops[sha256.Sum256(b[:end])], b = face.Image{Width: width, Height: height, Pix: b[cropHeader:end]}, b[end:]
	}
	return crops
}

// CropSource is where FetchCrops gets them, and what it does with them.
type CropSource struct {
	Fetch func(ctx context.Context, id string, enough func(attachment []byte) bool) error
	// WantsAll is true at a manager, which shows the crops and hands them on. A door
	// wants only those whose template another model than its own has made.
	WantsAll func() bool
	Model    string
	Embed    func(context.Context, face.Image) (face.Embedding, error)
}

// FetchCrops gets the crops that are wanted here, until ctx ends. It reports those without which a face cannot match.
func (r *Replica) FetchCrops(ctx context.Context, from CropSource, report func(error)) {
	for {
		var retry <-chan time.Time
		if err := r.fetchRound(ctx, from); ctx.Err() != nil {
			return
		} else if err != nil {
			retry = time.After(retryAfter)
		}
		if len(r.newFaces) == 0 {
			report(r.unmatchable(from.Model))
		}
		select {
		case <-r.newFaces:
		case <-retry:
		case <-ctx.Done():
			return
		}
	}
}

// Wake has FetchCrops look again at what is wanted.
func (r *Replica) Wake() {
	select {
	case r.newFaces <- struct{}{}:
	default:
	}
}

func (r *Replica) unmatchable(model string) error {
	if n := len(r.gallery.Replica().NotOf(model)); n > 0 {
		return fmt.Errorf("the faces of some people (%d) were enrolled with another embedder, and their crops have not come; they are recognised here once the manager that enrolled them is in reach", n)
	}
	return nil
}

func (r *Replica) fetchRound(ctx context.Context, from CropSource) (failure error) {
	people := r.gallery.Replica().NotOf(from.Model)
	// Someone whose crops nobody has must not hold up the same others each time.
	rand.Shuffle(len(people), func(i, j int) { people[i], people[j] = people[j], people[i] })
	if from.WantsAll() {
		more, err := r.disk.Lacking()
		rand.Shuffle(len(more), func(i, j int) { more[i], more[j] = more[j], more[i] })
		people, failure = append(people, more...), err
	}
	for i, misses := 0, 0; i < len(people) && misses < mostMisses && ctx.Err() == nil; i++ {
		if err := r.fetch(ctx, people[i], from); err != nil && !errors.Is(err, store.ErrNotFound) {
			failure, misses = err, misses+1
		}
	}
	return failure
}

func (r *Replica) fetch(ctx context.Context, id string, from CropSource) error {
	h, err := r.disk.Holding(id)
	wanted := lackingOf(h)
	if err != nil || len(wanted) == 0 {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTime)
	defer cancel()
	found := map[string]face.Image{}
	enough := func(attachment []byte) bool {
		crops := cropsIn(attachment)
		for template, sum := range wanted {
			if crop, ok := crops[digest(sum)]; ok {
				crop.Pix = bytes.Clone(crop.Pix)
				found[template] = crop
			}
		}
		return len(found) == len(wanted)
	}
	var missed error
	// The crops of someone whom a repair left out may still be here.
	if here, _ := r.Attachment(id); !enough(here) {
		missed = from.Fetch(ctx, id, enough)
	}
	var made []store.Enrolment
	for _, t := range h.Templates {
		crop, ok := found[t.ID]
		if ok && t.Model != from.Model {
			embedding, err := from.Embed(context.WithoutCancel(ctx), crop)
			if err != nil {
				return err
			}
			t.Model, t.Embedding = from.Model, embedding.Pack()
		}
		if ok {
			made = append(made, store.Enrolment{Template: t, Crop: crop})
		}
	}
	return errors.Join(missed, r.complete(id, made))
}

func (r *Replica) complete(id string, made []store.Enrolment) error {
	if len(made) == 0 {
		return nil
	}
	r.Lock()
	defer r.Unlock()
	if _, behind := r.unstored.Load(id); behind {
		return errors.New("the person's last change has yet to be stored")
	}
	h, err := r.disk.Holding(id)
	if err != nil {
		return err
	}
	left := lackingOf(h)
	for _, e := range made {
		delete(left, e.Template.ID)
	}
	r.receiving.Store(true)
	defer r.receiving.Store(false)
	if h.Person, err = r.disk.Complete(id, made, left.encode()); err == nil {
		r.gallery.Replica().Set([]store.Holding{h}, nil)
	}
	return err
}
