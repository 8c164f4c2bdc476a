package auth

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/refusal"
	"lintel/store"
)

var ada = Login{Name: "Ada", Password: "caf\u00e9 au lait", From: "here"}

func open(t *testing.T) (*Registry, *store.People) {
	people, err := store.OpenPeople(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { _ = people.Close() })
	r, err := Open(people)
	require.NoError(t, err)
	return r, people
}

func invite(t *testing.T, r *Registry) string {
	link, err := r.Invite()
	require.NoError(t, err)
	return link.Secret
}

func welcome(t *testing.T, r *Registry, l Login) Ticket {
	ticket, err := r.Welcome(Welcome{l, invite(t, r)})
	require.NoError(t, err)
	return ticket
}

func signIn(t *testing.T, r *Registry, l Login) Ticket {
	ticket, err := r.SignIn(l)
	require.NoError(t, err)
	return ticket
}

func requireSignedIn(t *testing.T, r *Registry, want bool, ticket Ticket) {
	t.Helper()
	_, ok := r.BySession(ticket.Secret)
	require.Equal(t, want, ok)
	require.Equal(t, want, ticket.Caller.lifetime.Err() == nil)
}

func kind[T any](_ T, err error) refusal.Kind { return refusal.KindOf(err) }

func TestALinkWorksOnce(t *testing.T) {
	r, _ := open(t)
	code, other := invite(t, r), invite(t, r)
	require.Equal(t, refusal.Forbidden, kind(r.Welcome(Welcome{ada, ""})))
	require.Equal(t, refusal.Invalid, kind(r.Welcome(Welcome{Login{Name: "Ada", Password: "short"}, code})))
	ticket, err := r.Welcome(Welcome{ada, code})
	require.NoError(t, err)
	require.Equal(t, Admin, ticket.Caller.Role)
	require.Equal(t, refusal.Forbidden, kind(r.Welcome(Welcome{ada, code})))
	require.Equal(t, refusal.Forbidden, kind(r.Welcome(Welcome{ada, other})))
}

func TestALinkResetsAPassword(t *testing.T) {
	r, _ := open(t)
	before := welcome(t, r, ada)
	renewed := Login{Name: "ada", Password: "another one"}
	require.Equal(t, before.Caller.ID, welcome(t, r, renewed).Caller.ID)
	requireSignedIn(t, r, false, before)
	require.Equal(t, refusal.SignedOut, kind(r.SignIn(ada)))
	signIn(t, r, renewed)
}

func TestASecretIsGoodForItsOwnKindAlone(t *testing.T) {
	r, people := open(t)
	session := welcome(t, r, ada).Secret
	token, err := r.AddToken(Grant{Name: "script", Role: Viewer})
	require.NoError(t, err)
	code := invite(t, r)

	r, err = Open(people)
	require.NoError(t, err)
	for _, secret := range []string{session, token.Token, code, "", token.ID} {
		_, isSession := r.BySession(secret)
		_, isToken := r.ByToken(secret)
		_, notLink := r.Welcome(Welcome{Login{Name: "Other", Password: ada.Password}, secret})
		require.Equal(t, []bool{secret == session, secret == token.Token, secret == code}, []bool{isSession, isToken, notLink == nil})
	}
	require.Equal(t, refusal.SignedOut, kind(r.SignIn(Login{Name: "script"})))
	signIn(t, r, Login{Name: " ADA ", Password: "cafe\u0301 au lait"})
}

func TestLinksAndSignInsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _ := open(t)
		ticket, code := welcome(t, r, ada), invite(t, r)
		time.Sleep(linkLife)
		require.Equal(t, refusal.Forbidden, kind(r.Welcome(Welcome{ada, code})))
		requireSignedIn(t, r, true, ticket)
		time.Sleep(sessionLife)
		requireSignedIn(t, r, false, ticket)
	})
}

func TestChangesEndSignIns(t *testing.T) {
	r, _ := open(t)
	here, there := welcome(t, r, ada), signIn(t, r, ada)
	require.Equal(t, refusal.Forbidden, refusal.KindOf(r.ChangePassword(here.Caller, NewPassword{"wrong", "a new password"})))
	require.NoError(t, r.ChangePassword(here.Caller, NewPassword{ada.Password, "a new password"}))
	requireSignedIn(t, r, true, here)
	requireSignedIn(t, r, false, there)

	require.Equal(t, refusal.Conflict, kind(r.ChangeAccount(Grant{Name: "Ada", Role: Viewer})), "the last admin")
	require.Equal(t, refusal.Conflict, kind(r.Remove(Account, "Ada")))
	second := welcome(t, r, Login{Name: "Second", Password: ada.Password})
	_, err := r.ChangeAccount(Grant{Name: "Second", Role: Viewer})
	require.NoError(t, err)
	requireSignedIn(t, r, false, second)
	second = signIn(t, r, Login{Name: "Second", Password: ada.Password})
	require.Equal(t, Viewer, second.Caller.Role)
	_, err = r.Remove(Account, second.Caller.ID)
	require.NoError(t, err)
	requireSignedIn(t, r, false, second)
	requireSignedIn(t, r, true, here)
}

func TestWrongGuessesAreCountedByAddressAndByName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := attempts{}
		refused := func(from, name string, outcome error) bool {
			return refusal.KindOf(a.try(func() error { return outcome }, address(from), guessedAt(name))) == refusal.TooMany
		}
		wrong := errors.New("wrong")
		for range 3600 {
			refused("one", "ada", wrong)
			require.False(t, refused("owner", "ada", nil), "one address locks nobody out")
			time.Sleep(time.Second)
		}
		refused("one", "ada", wrong)
		require.True(t, refused("one", "other", nil))

		for i := range 20 {
			require.False(t, refused(fmt.Sprint(i), "bob", wrong))
		}
		require.True(t, refused("yet another", "bob", wrong))
		time.Sleep(time.Hour)
		require.False(t, refused("one", "bob", nil))
		require.Empty(t, a)
	})
}

func TestARoleThatDoesNotExistIsNobodys(t *testing.T) {
	admin := With(t.Context(), AtMachine(0))
	require.NoError(t, Require(admin, Admin))
	require.Error(t, Require(admin, ""))
	require.Error(t, Require(With(t.Context(), Caller{}), Viewer))
	require.Equal(t, refusal.SignedOut, refusal.KindOf(Require(t.Context(), Viewer)))
}
