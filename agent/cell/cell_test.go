package cell

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestFormulasStayText(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@a": "'@a", " \t=1": " \t'=1", "a;=1": "a;'=1", "a\n=1": "a\n'=1", "＝1": "'＝1", `;"=1`: `;"'=1`,
		"'=1": "''=1", "Anne-Marie": "Anne-Marie", "a = b": "a = b", "'t Hooft": "'t Hooft", "李": "李", "": "",
	} {
		require.Equal(t, want, Guard(text))
	}
}

func TestUnguardUndoesGuard(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.SampledFrom([]rune("a1 ';\"\t\n=-＠"))).Draw(t, "text")
		require.Equal(t, text, Unguard(Guard(text)))
	})
}
