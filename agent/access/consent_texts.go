package access

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"lintel/agent/refusal"
)

const (
	// MaxConsentText is the most bytes that a text may have.
	MaxConsentText  = 16 << 10
	maxConsentTexts = 64
	shortestTextID  = 8
)

// ConsentText is what people agree to. None is ever changed or dropped.
type ConsentText struct {
	// ID is the first half of the text's SHA-256, so an entry proves its text by itself.
	ID    string    `json:"id"`
	Added time.Time `json:"added"`
	Text  string    `json:"text"`
}

// ConsentTexts lists all that the site has had. The last is the current one.
func (b *Book) ConsentTexts() []ConsentText {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return append([]ConsentText{}, b.site.Texts...)
}

// SetConsentText makes a text the one that new consents are to.
func (b *Book) SetConsentText(text string) (ConsentText, error) {
	t, err := newConsentText(text)
	if err != nil {
		return t, err
	}
	b.changing.Lock()
	defer b.changing.Unlock()
	site := b.site.clone()
	if i := slices.IndexFunc(site.Texts, func(old ConsentText) bool { return old.ID == t.ID }); i >= 0 {
		t = site.Texts[i]
		site.Texts = slices.Delete(site.Texts, i, i+1)
	}
	if site.Texts = append(site.Texts, t); len(site.Texts) > maxConsentTexts {
		return t, refusal.TooLarge.Errorf("a site may have %d texts, and all are kept as proof; use one of those again", maxConsentTexts)
	}
	return t, b.commit(change{site: site})
}

// newConsentText gives a text the same id whichever editor saved it.
func newConsentText(text string) (ConsentText, error) {
	if len(text) > MaxConsentText {
		return ConsentText{}, refusal.TooLarge.Errorf("the text may be %d KB; for a longer form, give its title and its version", MaxConsentText>>10)
	}
	text = strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(text))
	isNoText := func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) && r != '\n' && r != '\t' }
	switch {
	case text == "":
		return ConsentText{}, refusal.Invalid.Errorf("the text is empty")
	case strings.ContainsFunc(text, isNoText), strings.HasPrefix(text, "%PDF-"), strings.HasPrefix(text, `{\rtf`):
		return ConsentText{}, refusal.Invalid.Errorf("this is not plain text in UTF-8; save it as that")
	}
	text += "\n"
	digest := sha256.Sum256([]byte(text))
	return ConsentText{hex.EncodeToString(digest[:sha256.Size/2]), time.Now().UTC().Truncate(time.Second), text}, nil
}

func (s *siteRecord) textID(which string) (string, error) {
	t, err := FindConsentText(s.Texts, which)
	return t.ID, err
}

// FindConsentText picks a text by the start of its id, or with none the current one.
func FindConsentText(texts []ConsentText, which string) (ConsentText, error) {
	if len(texts) == 0 {
		return ConsentText{}, refusal.Conflict.Errorf("the site has no text to agree to; set one first, with `lintel consent text set FILE` or under People > Consent")
	}
	which = strings.ToLower(strings.TrimSpace(which))
	for _, t := range slices.Backward(texts) {
		if which == "" || len(which) >= shortestTextID && strings.HasPrefix(t.ID, which) {
			return t, nil
		}
	}
	return ConsentText{}, refusal.Invalid.Errorf("no text's id begins with %.64q; give %d characters or more of one that `lintel consent text list` shows", which, shortestTextID)
}
