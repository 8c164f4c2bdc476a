package store

import (
	"bytes"
	"cmp"
	"crypto/cipher"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"

	"lintel/face"
	"lintel/store/durable"
)

const (
	peopleFile = "people.db"
	keysFolder = "keys"
	// eachBatch is how many people Each reads in one transaction.
	eachBatch = 256
)

var (
	// peopleBucket is keyed by person id. Its sequence is the size that the
	// keyring had at the last enrolment.
	peopleBucket = []byte("people")
	// cropsBucket is keyed by person id, then template id.
	cropsBucket = []byte("crops")
	keyringKey  = []byte("keyring")
)

// People holds everyone who is enrolled, each encrypted under a key of their
// own. It is safe for concurrent use.
type People struct {
	db      *database
	keys    *keyring
	writing sync.Mutex
}

// OpenPeople opens the people in the data folder dir, which it creates if need be.
func OpenPeople(dir string) (*People, error) {
	path := filepath.Join(dir, peopleFile)
	keys, err := openKeyring(filepath.Join(dir, keysFolder), durable.Exists(path))
	if err != nil {
		return nil, err
	}
	db := &database{path: path}
	err = db.start(func(tx *bolt.Tx) error {
		_, peopleErr := tx.CreateBucket(peopleBucket)
		_, cropsErr := tx.CreateBucket(cropsBucket)
		return errors.Join(peopleErr, cropsErr, tx.Bucket(metaBucket).Put(keyringKey, keys.header()))
	})
	if err != nil {
		return nil, errors.Join(err, keys.close())
	}
	p := &People{db: db, keys: keys}
	if err := p.loadKeys(); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *People) loadKeys() error {
	if err := p.keys.load(); err != nil {
		return err
	}
	return p.db.view(func(tx *bolt.Tx) error {
		if !bytes.Equal(tx.Bucket(metaBucket).Get(keyringKey), p.keys.header()) {
			return keysError(p.keys.file.Name(), "belongs to another database")
		}
		if tx.Bucket(peopleBucket).Sequence() > p.keys.size() {
			return keysError(p.keys.file.Name(), "is cut short, or older than the database")
		}
		return nil
	})
}

// Close releases the folder.
func (p *People) Close() error {
	p.writing.Lock()
	defer p.writing.Unlock()
	return errors.Join(p.db.close(), p.keys.close())
}

// Each calls fn for everyone in order of id, and stops at fn's first error. fn
// may use the store. A damaged record hides nobody else: Each goes on, and
// returns ErrDamaged at the end.
func (p *People) Each(fn func(Person) error) error {
	var damage error
	var record []byte
	batch := make([]Person, 0, eachBatch)
	for from := []byte{}; from != nil; batch = batch[:0] {
		err := p.db.view(func(tx *bolt.Tx) error {
			cursor, pages := tx.Bucket(peopleBucket).Cursor(), p.db.sweep(tx)
			id, sealed := cursor.Seek(from)
			for ; id != nil && len(batch) < eachBatch; id, sealed = cursor.Next() {
				// Disorder could send the next batch back over this one, for ever.
				if bytes.Compare(id, from) < 0 {
					return p.db.damaged("its records are out of order")
				}
				from = id
				pages.count(sealed)
				if person, err := p.decrypt(string(id), sealed, &record); err == nil {
					batch = append(batch, person)
				} else if !errors.Is(err, ErrNotFound) {
					damage = cmp.Or(damage, err)
				}
			}
			if id != nil && bytes.Compare(id, from) <= 0 {
				return p.db.damaged("its records are out of order")
			}
			from = bytes.Clone(id)
			return nil
		})
		if err != nil {
			return err
		}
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
	err = p.db.view(func(tx *bolt.Tx) error {
		person, err = p.decrypt(id, tx.Bucket(peopleBucket).Get([]byte(id)), new([]byte))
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
	err = p.db.view(func(tx *bolt.Tx) error {
		key := []byte(personID + templateID)
		plain, err := p.unseal(personID, key, tx.Bucket(cropsBucket).Get(key), nil)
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
	if err := p.keys.add(created...); err != nil {
		return nil, fmt.Errorf("save the person's key: %w", err)
	}
	return people, p.save(func(tx *bolt.Tx) (err error) {
		for i := 0; i < len(people) && err == nil; i++ {
			err = p.put(tx, &people[i], additions[i].Enrolments)
		}
		return err
	})
}

// Rename changes a person's name.
func (p *People) Rename(id, name string) (Person, error) {
	p.writing.Lock()
	defer p.writing.Unlock()
	person, err := p.Get(id)
	if err != nil {
		return Person{}, err
	}
	person.Name = name
	return person, p.save(func(tx *bolt.Tx) error { return p.put(tx, &person, nil) })
}

// RemoveTemplates deletes some of a person's templates with their crops, or
// none if one of them is not found.
func (p *People) RemoveTemplates(personID string, ids ...string) (Person, error) {
	p.writing.Lock()
	defer p.writing.Unlock()
	person, err := p.Get(personID)
	if err != nil {
		return Person{}, err
	}
	err = p.db.update(func(tx *bolt.Tx) error {
		for _, id := range ids {
			i := slices.IndexFunc(person.Templates, func(t Template) bool { return t.ID == id })
			if i < 0 {
				return notFound(id)
			}
			person.Templates = slices.Delete(person.Templates, i, i+1)
			if err := tx.Bucket(cropsBucket).Delete([]byte(personID + id)); err != nil {
				return err
			}
		}
		return p.put(tx, &person, nil)
	})
	return person, err
}

// Remove erases a person, even one whose record is damaged. Their key goes
// first, so that no copy of the database can bring them back.
func (p *People) Remove(id string) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	hadKey, err := p.keys.destroy(id)
	if err != nil {
		return fmt.Errorf("destroy the person's key: %w", err)
	}
	err = p.db.update(func(tx *bolt.Tx) error {
		key := []byte(id)
		if tx.Bucket(peopleBucket).Get(key) == nil {
			return notFound(id)
		}
		crops := tx.Bucket(cropsBucket).Cursor()
		for k, _ := crops.Seek(key); bytes.HasPrefix(k, key); k, _ = crops.Seek(key) {
			if err := crops.Delete(); err != nil {
				return err
			}
		}
		return errors.Join(tx.Bucket(peopleBucket).Delete(key), deletePermit(tx, id))
	})
	if hadKey {
		// They are gone even if a full disk keeps the unreadable record.
		return nil
	}
	return err
}

func (p *People) save(put func(*bolt.Tx) error) error {
	if err := p.db.update(put); err != nil {
		return fmt.Errorf("save the person: %w", err)
	}
	return nil
}

func (p *People) put(tx *bolt.Tx, person *Person, enrolments []Enrolment) error {
	aead, err := p.keys.cipher(person.ID)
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
		if err := putSealed(tx.Bucket(cropsBucket), aead, person.ID+t.ID, crop); err != nil {
			return err
		}
	}
	people := tx.Bucket(peopleBucket)
	return errors.Join(putSealed(people, aead, person.ID, encodePerson(*person)), people.SetSequence(p.keys.size()))
}

// putSealed binds the value to its key, so that it is valid nowhere else.
func putSealed(b *bolt.Bucket, aead cipher.AEAD, key string, plain []byte) error {
	return b.Put([]byte(key), aead.Seal(nil, nil, plain, []byte(key)))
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
	aead, err := p.keys.cipher(id)
	if errors.Is(err, ErrNotFound) {
		return nil, notFound(id)
	}
	if err == nil {
		dst, err = aead.Open(dst, nil, sealed, key)
	}
	if err != nil {
		return nil, fmt.Errorf("the record of person %.16q is %w (%w); restore the data folder from a backup, or remove them and enrol them again", id, ErrDamaged, err)
	}
	return dst, nil
}

func notFound(id string) error { return fmt.Errorf("%q: %w", id, ErrNotFound) }
