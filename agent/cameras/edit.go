package cameras

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"lintel/agent/refusal"
	"lintel/face"
	"lintel/secret"
)

const maxNameLength = 64

// Edit names a camera, and sets those of its keys that are not nil.
type Edit struct {
	Name        string     `json:"name"`
	URL         *string    `json:"url"`
	User        *string    `json:"user"`
	Password    *string    `json:"password"`
	Fingerprint *string    `json:"fingerprint"`
	Rotate      *int       `json:"rotate"`
	Mirror      *bool      `json:"mirror"`
	MinFace     *int       `json:"min_face"`
	Zone        *face.Zone `json:"zone"`
	NightMatch  *bool      `json:"night_match"`
}

// Login is the camera's user and password, be they in its URL or beside it.
func (c Camera) Login() secret.Login {
	login := loginIn(c.URL)
	login.User = cmp.Or(c.User, login.User)
	if !c.Password.IsZero() {
		login.Password = c.Password
	}
	return login
}

func loginIn(url secret.Text) secret.Login {
	if _, logins, err := url.SplitURL(); err == nil && url.IsURL() {
		return logins[0]
	}
	return secret.Login{}
}

// edited returns the record that results from an edit. A key that is given the
// value it shows is no change, so a form may send back all that it was given.
func (l *List) edited(e Edit) (r record, changed []string, _ error) {
	if l.exists(e.Name) {
		r = l.stored[e.Name]
	}
	was := l.join(e.Name, r)
	set := func(key string, differs bool, apply func()) {
		if differs {
			changed = append(changed, key)
			apply()
		}
	}
	// A password is for the address and the certificate that it was given with.
	set("fingerprint", differs(e.Fingerprint, was.Fingerprint), func() {
		r.forgetPassword(was)
		r.Fingerprint = *e.Fingerprint
	})
	set("url", differs(e.URL, was.Source().String()), func() {
		r.forgetPassword(was)
		if r.URL = strings.TrimSpace(*e.URL); loginIn(secret.New(r.URL)).User != "" {
			r.User = ""
		}
	})
	set("user", differs(e.User, was.Login().User), func() { r.User = *e.User })
	set("password", e.Password != nil, func() {
		if *e.Password == "" && !slices.Contains(changed, "url") {
			r.forgetPassword(l.join(e.Name, r))
		}
		r.Password = *e.Password
	})
	set("rotate", differs(e.Rotate, was.Rotate), func() { r.Rotate = *e.Rotate })
	set("mirror", differs(e.Mirror, was.Mirror), func() { r.Mirror = *e.Mirror })
	set("min_face", differs(e.MinFace, was.MinFace), func() { r.MinFace = *e.MinFace })
	set("zone", differs(e.Zone, was.Zone), func() { r.Zone = *e.Zone })
	set("night_match", differs(e.NightMatch, was.NightMatch), func() { r.NightMatch = *e.NightMatch })

	for _, key := range changed {
		if slices.Contains(was.Locked, key) {
			return r, changed, refusal.Conflict.Errorf("this camera's %s comes from the configuration file or a flag; change it there", key)
		}
	}
	switch c := l.join(e.Name, r); {
	case l.inFile(e.Name) == nil && !c.Source().IsNetwork():
		return r, changed, refusal.Invalid.Errorf("give a URL such as rtsp://192.168.1.20/stream, or an http:// one for MJPEG; a device, a file or a pipeline can only be set in the configuration file")
	case strings.Contains(r.URL, secret.Text{}.String()):
		return r, changed, refusal.Invalid.Errorf("the URL has a hidden part; type all of it again")
	default:
		return r, changed, refusal.Invalid.Mark(c.Check())
	}
}

func differs[T comparable](given *T, was T) bool { return given != nil && *given != was }

// forgetPassword drops the password of c from its record, and keeps the user.
func (r *record) forgetPassword(c Camera) {
	r.User, r.Password = c.Login().User, ""
	if address, _, err := secret.New(r.URL).SplitURL(); err == nil {
		r.URL = address.String()
	}
}

// checkName allows what can be one step of a URL's path.
func checkName(name string) error {
	if strings.Trim(name, ".") == "" || name != strings.TrimSpace(name) || utf8.RuneCountInString(name) > maxNameLength ||
		strings.ContainsFunc(name, unicode.IsControl) || strings.Trim(name, "/") == "" {
		return refusal.Invalid.Errorf("give the camera a name of 1 to %d characters, with no space at either end", maxNameLength)
	}
	return nil
}
