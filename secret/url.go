package secret

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
)

var (
	hasScheme = regexp.MustCompile(`^\s*[A-Za-z][A-Za-z0-9+.-]*://`)
	// An IP address or localhost, or a dotted name with a port: nobody's user name.
	surelyHost = regexp.MustCompile(`^((\d+(\.\d+){3}|\[[[:xdigit:]:.]+\]|localhost)(:\d+)?|[\w-]+(\.[\w-]+)+:\d+)([/?]|$)`)
	bareHost   = regexp.MustCompile(`^[\w.-]+[/?]`)
)

// Login is a user and their password.
type Login struct {
	User     string
	Password Text
}

// IsURL reports whether the text begins with a scheme.
func (t Text) IsURL() bool { return hasScheme.MatchString(t.Reveal()) }

// SplitURL takes the credentials out of a URL as people write them, with any
// character unescaped. "50%25" may be raw or encoded, so it returns one login
// for each reading, the likelier first.
func (t Text) SplitURL() (*url.URL, []Login, error) {
	scheme := hasScheme.FindString(t.Reveal())
	rest := strings.TrimSpace(t.Reveal()[len(scheme):])
	host := hostStart(rest)
	address, err := url.Parse(strings.TrimSpace(scheme) + rest[host:])
	if err != nil || address.Hostname() == "" || address.User != nil {
		// The parser's own error quotes the URL.
		return nil, nil, errors.New("not a URL")
	}
	user, password, _ := strings.Cut(rest[:max(host-1, 0)], ":")
	raw, decoded := Login{user, New(password)}, Login{unescape(user), New(unescape(password))}
	// Whoever encodes a password encodes these.
	if strings.ContainsAny(password, "/?# ") {
		return address, []Login{raw, decoded}, nil
	}
	return address, []Login{decoded, raw}, nil
}

// hostStart finds the end of the credentials. Both they and the path may hold
// an @, so the first thing that is surely a host wins, and else the last @.
func hostStart(rest string) int {
	if bareHost.MatchString(rest) {
		return 0
	}
	start := 0
	for !surelyHost.MatchString(rest[start:]) {
		at := strings.IndexByte(rest[start:], '@')
		if at < 0 {
			break
		}
		start += at + 1
	}
	return start
}

func unescape(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}
