package netcam

import (
	"crypto/md5"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"lintel/capture/wire"
)

var challengeField = regexp.MustCompile(`(\w+)=(?:"([^"]*)"|([^,\s]*))`)

// authorise answers a camera's challenges: with Digest if it is offered, which
// keeps the password off the network, and else with Basic.
func authorise(request *http.Request, challenges []string, login wire.Login) {
	for _, challenge := range challenges {
		if strings.HasPrefix(strings.ToLower(challenge), "digest ") {
			request.Header.Set("Authorization", digest(challenge, request.URL.RequestURI(), login, rand.Text()))
			return
		}
	}
	request.SetBasicAuth(login.User, login.Password)
}

// digest answers a challenge to a GET as RFC 7616 says, with MD5 or SHA-256.
func digest(challenge, uri string, login wire.Login, clientNonce string) string {
	fields := map[string]string{}
	for _, found := range challengeField.FindAllStringSubmatch(challenge, -1) {
		fields[strings.ToLower(found[1])] = found[2] + found[3]
	}
	hash := func(parts ...string) string {
		text := []byte(strings.Join(parts, ":"))
		if strings.EqualFold(fields["algorithm"], "SHA-256") {
			return fmt.Sprintf("%x", sha256.Sum256(text))
		}
		return fmt.Sprintf("%x", md5.Sum(text))
	}
	answer := fmt.Sprintf("Digest username=%q, realm=%q, nonce=%q, uri=%q", login.User, fields["realm"], fields["nonce"], uri)
	nonces := fields["nonce"]
	if fields["qop"] != "" {
		nonces += ":00000001:" + clientNonce + ":auth"
		answer += fmt.Sprintf(", qop=auth, nc=00000001, cnonce=%q", clientNonce)
	}
	if algorithm := fields["algorithm"]; algorithm != "" {
		answer += ", algorithm=" + algorithm
	}
	if opaque, ok := fields["opaque"]; ok {
		answer += fmt.Sprintf(", opaque=%q", opaque)
	}
	return answer + fmt.Sprintf(", response=%q", hash(hash(login.User, fields["realm"], login.Password), nonces, hash(http.MethodGet, uri)))
}
