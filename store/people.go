package store

import (
	"cmp"
	"crypto/cipher"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"lintel/face"
	"lintel/store/durable"
	"lintel/store/keyring"
)

const (
	peopleFile = "people.db"
	keysFolder = "keys"
	// logID has no slot in the keyring.
	logID = "lintel log key 1"
	// eachBatch is how many people Each reads in one transaction.
	eachBatch = 256
)

const (
	// peopleBucket is keyed by person id.
	peopleBucket = "people"
	// cropsBucket is keyed by person id, then template id.
	cropsBucket = "crops"
)

var errEnough = errors.New("enough has been read")

// People holds everyone who is enrolled, each encrypted under a key of their
// own. It is safe for concurrent use.
type People struct {
	dir    string
	folder *flock.Flock
	keys   *keyring.Ring
	logKey []byte
	// db is replaced by a repair, and is nil if that has failed. Both it and tally change under committing.
	db      atomic.Pointer[database]
	tally   atomic.Pointer[tally]
	reports reports

	// writing is held from reading a person to storing them, and around every change of the keys.
	writing sync.Mutex
	guard   func() error
	closed  bool

	// committing is held through a transaction that writes, and guards the rest. It is taken after writing.
	committing sync.Mutex
	stamp      durable.Stamp
	// log is nil while there is none that ends with the last change.
	log *changeLog
	// failure says why nothing can be changed, and writeFailure why the last change could not.
	failure, writeFailure error
	retried               time.Time
	afterCommit           func(Changed)

	snapshotting    bool
	snapshotEnded   sync.Cond
	snapshotFailure error
	// snapshotPutOff is the size that the log must reach before another try.
	snapshotPutOff int64
}

// OpenPeople opens the people in the data folder dir, which it creates if need be.
// What is damaged is restored, and Repairs tells of that.
func OpenPeople(dir string) (*People, error) {
	folder, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	p := &People{dir: dir, folder: folder}
	p.snapshotEnded.L = &p.committing
	if err := p.open(); err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	p.destroyRevived()
	return p, nil
}

func openKeyring(dir string) (*keyring.Ring, error) {
	return keyring.Open(filepath.Join(dir, keysFolder), durable.Exists(filepath.Join(dir, peopleFile)) || durable.Exists(filepath.Join(dir, logFile)))
}

func (p *People) open() (err error) {
	if p.keys, err = openKeyring(p.dir); err != nil {
		return err
	}
	agreed, err := p.keys.Load()
	if err != nil {
		return err
	}
	p.logKey = p.keys.KeyOf(logID)
	// A folder from a backup has neither a mark nor the spare keys.
	marked := durable.Exists(p.markPath())
	p.committing.Lock()
	defer p.committing.Unlock()
	if err := p.attach(false); err != nil {
		return err
	}
	if p.keys.Touched() {
		// A crash leaves them apart too, but not in a slot that a record needs.
		mended, needed := p.keys.Mend(), p.tally.Load().Keys
		if lost := p.keys.Lost(needed); lost > 0 {
			p.report("Both %s/%s and its spare were damaged. People who may have lost their key, and must then be enrolled again: %d. "+
				"`lintel people list` shows who is left, and `lintel restore` brings back a backup.", keysFolder, keyring.SlotsFile, lost)
		} else if marked && agreed < needed {
			p.reportKeys(mended)
		}
	}
	p.mendMaster()
	if p.tally.Load().Bytes < smallFile {
		p.awaitSnapshot()
	}
	return nil
}

// Close releases the folder, once a snapshot that is being taken is whole.
func (p *People) Close() (err error) {
	p.writing.Lock()
	defer p.writing.Unlock()
	p.committing.Lock()
	defer p.committing.Unlock()
	p.awaitSnapshot()
	if db := p.db.Swap(nil); db != nil {
		err = db.close()
	}
	p.closed, p.failure = true, fs.ErrClosed
	return errors.Join(err, p.folder.Close())
}

// Each calls fn for everyone in order of id, and stops at fn's first error. fn
// may use the store. A damaged record hides nobody else: Each goes on, and
// returns ErrDamaged at the end.
func (p *People) Each(fn func(Person) error) error {
	var damage error
	var record []byte
	batch := make([]Person, 0, eachBatch)
	for from, more := "", true; more; {
		var next string
		var unread error
		err := p.view(func(t *txn) error {
			batch, next, unread = batch[:0], from, nil
			err := t.scan(peopleBucket, "", from, func(id, sealed []byte) error {
				if len(batch) == eachBatch {
					return errEnough
				}
				// Disorder could send the next batch back over this one, for ever.
				if string(id) < next {
					return t.db.damaged("its records are out of order")
				}
				if person, err := p.decrypt(string(id), sealed, &record); err == nil {
					batch = append(batch, person)
				} else if !errors.Is(err, ErrNotFound) {
					unread = cmp.Or(unread, err)
				}
				next = string(id) + "\x00"
				return nil
			})
			if more = errors.Is(err, errEnough); err != nil && !more {
				return err
			}
			return unread
		})
		if err != nil && !errors.Is(err, unread) {
			return err
		}
		from, damage = next, cmp.Or(damage, unread)
		for _, person := range batch {
			if err := fn(person); err != nil {
				return err
			}
		}
	}
	return damage
}

// Get returns one person, or ErrNotFound.
func (p *People) Get(id string) (person Person, err error) {
	err = p.view(func(t *txn) error {
		person, err = p.decrypt(id, t.get(peopleBucket, id), new([]byte))
		return err
	})
	return person, err
}

// Name returns a person's name, if they are still enrolled.
func (p *People) Name(id string) (string, bool) {
	person, err := p.Get(id)
	return person.Name, err == nil
}

// Crop returns the picture that a template was made from, or ErrNotFound.
func (p *People) Crop(personID, templateID string) (crop face.Image, err error) {
	err = p.view(func(t *txn) error {
		key := personID + templateID
		plain, err := p.unseal(personID, []byte(key), t.get(cropsBucket, key), nil)
		if err == nil {
			crop = decodeCrop(plain)
		}
		return err
	})
	return crop, err
}

// Create enrols a new person. Names need not differ.
func (p *People) Create(name string, enrolments ...Enrolment) (Person, error) {
	return p.addOne(Addition{Name: name, Enrolments: enrolments})
}

// Add gives a person more templates, all of them or none.
func (p *People) Add(personID string, enrolments ...Enrolment) (Person, error) {
	if personID == "" {
		return Person{}, notFound(personID)
	}
	return p.addOne(Addition{PersonID: personID, Enrolments: enrolments})
}

func (p *People) addOne(a Addition) (Person, error) {
	people, err := p.AddAll([]Addition{a})
	if err != nil {
		return Person{}, err
	}
	return people[0], nil
}

// Addition is templates for the person of an id or, without one, for a new person of a name.
type Addition struct {
	PersonID, Name string
	Enrolments     []Enrolment
}

// AddAll stores all the additions or none, and waits for the disk no more often
// than for one. No two may be for the same person.
func (p *People) AddAll(additions []Addition) (people []Person, err error) {
	p.writing.Lock()
	defer p.writing.Unlock()
	if err := p.mayChange(); err != nil {
		return nil, err
	}
	people = make([]Person, len(additions))
	var created []string
	for i, a := range additions {
		if a.PersonID == "" {
			people[i] = NewPerson(a.Name)
			created = append(created, people[i].ID)
		} else if people[i], err = p.Get(a.PersonID); err != nil {
			return nil, err
		}
	}
	// The keys come first: after a crash, a key without a record does no harm.
	if err := p.keys.Add(created...); err != nil {
		return nil, fmt.Errorf("save the person's key: %w", err)
	}
	before := slices.Clone(people)
	return people, p.save(func(t *txn) (err error) {
		copy(people, before)
		for i := 0; i < len(people) && err == nil; i++ {
			err = p.put(t, &people[i], additions[i].Enrolments)
		}
		return err
	})
}

// Rename changes a person's name.
func (p *People) Rename(id, name string) (Person, error) {
	p.writing.Lock()
	defer p.writing.Unlock()
	if err := p.mayChange(); err != nil {
		return Person{}, err
	}
	person, err := p.Get(id)
	if err != nil {
		return Person{}, err
	}
	person.Name = name
	return person, p.save(func(t *txn) error { return p.put(t, &person, nil) })
}

// RemoveTemplates deletes some of a person's templates with their crops, or
// none if one of them is not found.
func (p *People) RemoveTemplates(personID string, ids ...string) (Person, error) {
	p.writing.Lock()
	defer p.writing.Unlock()
	if err := p.mayChange(); err != nil {
		return Person{}, err
	}
	person, err := p.Get(personID)
	if err != nil {
		return Person{}, err
	}
	for _, id := range ids {
		i := slices.IndexFunc(person.Templates, func(t Template) bool { return t.ID == id })
		if i < 0 {
			return Person{}, notFound(id)
		}
		person.Templates = slices.Delete(person.Templates, i, i+1)
	}
	return person, p.update(func(t *txn) error {
		for _, id := range ids {
			if err := t.delete(cropsBucket, personID+id); err != nil {
				return err
			}
		}
		return p.put(t, &person, nil)
	})
}

// Remove erases a person, even one whose record is damaged. Their key goes
// first, so that no copy of the database can bring them back.
func (p *People) Remove(id string) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	if err := p.mayChange(); err != nil {
		return err
	}
	hadKey, err := p.keys.Destroy(id)
	if err != nil {
		return fmt.Errorf("destroy the person's key: %w", err)
	}
	err = p.update(func(t *txn) error {
		if t.get(peopleBucket, id) == nil {
			return notFound(id)
		}
		return t.deletePerson(id)
	})
	if hadKey && err != nil {
		// They are gone even if a full disk keeps the unreadable record.
		p.committing.Lock()
		defer p.committing.Unlock()
		p.tell(Changed{People: []string{id}})
		return nil
	}
	return err
}

func (t *txn) deletePerson(id string) error {
	return errors.Join(t.deleteAll(cropsBucket, id), t.delete(peopleBucket, id), t.delete(permitsBucket, id+permitSuffix))
}

func (p *People) save(put func(*txn) error) error {
	if err := p.update(put); err != nil {
		return fmt.Errorf("save the person: %w", err)
	}
	return nil
}

func (p *People) put(tx *txn, person *Person, enrolments []Enrolment) error {
	aead, err := p.keys.Cipher(person.ID)
	if err != nil {
		return err
	}
	for _, e := range enrolments {
		t := e.Template
		t.ID = NewID("t")
		if t.Added.IsZero() {
			t.Added = time.Now()
		}
		t.Added = t.Added.UTC()
		person.Templates = append(person.Templates, t)
		if len(e.Crop.Pix) == 0 {
			continue
		}
		crop, err := encodeCrop(e.Crop)
		if err != nil {
			return err
		}
		if err := tx.putSealed(cropsBucket, aead, person.ID+t.ID, crop); err != nil {
			return err
		}
	}
	return tx.putSealed(peopleBucket, aead, person.ID, encodePerson(*person))
}

// putSealed binds the value to its key, so that it is valid nowhere else.
func (t *txn) putSealed(bucket string, aead cipher.AEAD, key string, plain []byte) error {
	return t.put(bucket, key, aead.Seal(nil, nil, plain, []byte(key)))
}

// decrypt reads a person's record, with scratch as its working space.
func (p *People) decrypt(id string, sealed []byte, scratch *[]byte) (Person, error) {
	record, err := p.unseal(id, []byte(id), sealed, (*scratch)[:0])
	if err != nil {
		return Person{}, err
	}
	*scratch = record
	return decodePerson(id, record), nil
}

func (p *People) unseal(id string, key, sealed, dst []byte) ([]byte, error) {
	if sealed == nil {
		return nil, notFound(string(key))
	}
	aead, err := p.keys.Cipher(id)
	if errors.Is(err, ErrNotFound) {
		return nil, notFound(id)
	}
	if err == nil {
		dst, err = aead.Open(dst, nil, sealed, key)
	}
	if err != nil {
		return nil, fmt.Errorf("the record of person %.16q is %w (%w); use `lintel restore` with a backup, or `lintel people remove` with that id and enrol them again", id, ErrDamaged, err)
	}
	return dst, nil
}

func notFound(id string) error { return fmt.Errorf("%q: %w", id, ErrNotFound) }
