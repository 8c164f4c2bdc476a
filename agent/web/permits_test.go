package web

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/access"
	"lintel/agent/auth"
	"lintel/agent/config"
)

func TestAViewerCannotReadACard(t *testing.T) {
	f := newFixture(t, config.Console{})
	ada, err := f.Service.Access.Add("Ada", access.Edit{Lists: access.Lists{Cards: []string{"12:3456"}}})
	require.NoError(t, err)
	call := "GET /api/v1/people/" + ada.Person.ID + "/permit"
	require.Contains(t, f.token(auth.Viewer).expect(http.StatusOK, call, "").text, `"cards":["[card]"]`)
	require.Contains(t, f.token(auth.Operator).expect(http.StatusOK, call, "").text, `"cards":["12:3456"]`)
}
