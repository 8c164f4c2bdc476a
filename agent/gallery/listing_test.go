package gallery

import (
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/refusal"
	"lintel/store"
)

func listed(g *Gallery, q Query) (names []string) {
	for _, p := range g.Page(q).People {
		names = append(names, p.Name)
	}
	return names
}

func TestPagesFollowEveryChange(t *testing.T) {
	g, _ := open(t, t.TempDir())
	all := Query{Limit: 10}
	require.Empty(t, listed(g, all))
	ids := map[string]string{}
	for _, name := range []string{"Zoë", "émile", "ZOE", "Frank", "Οδυσσέας", "bob"} {
		p, err := g.Add(name)
		require.NoError(t, err)
		ids[name] = p.ID
	}
	require.Equal(t, []string{"émile", "Frank"}, listed(g, Query{Offset: 1, Limit: 2}))
	require.ElementsMatch(t, []string{"Zoë", "ZOE"}, listed(g, Query{Text: " oe", Limit: 10}))
	require.Equal(t, []string{"Οδυσσέας"}, listed(g, Query{Text: "ΣΕΑΣ", Limit: 10}))
	require.Equal(t, Page{People: []Person{}, Total: 2}, g.Page(Query{Text: "zo", Offset: 2, Limit: 10}))

	_, err := g.Rename(ids["ZOE"], " bob")
	require.Equal(t, refusal.Conflict, refusal.KindOf(err))
	_, err = g.Rename(ids["ZOE"], "Ada")
	require.NoError(t, err)
	_, err = g.Remove(ids["Frank"])
	require.NoError(t, err)
	require.Equal(t, []string{"Ada", "bob", "émile", "Zoë", "Οδυσσέας"}, listed(g, all))
	require.Equal(t, []string{"émile", "Zoë"}, listed(g, Query{After: &Person{ID: ids["bob"], Name: "bob"}, Limit: 2}))
	require.Equal(t, []string{"Zoë"}, listed(g, Query{After: &Person{ID: ids["Frank"], Name: "Frank"}, Limit: 1}), "after someone since removed")
	name, _ := g.Name(ids["ZOE"])
	require.Equal(t, "Ada", name)
	_, enrolled := g.Name(ids["Frank"])
	require.False(t, enrolled)
}

func TestARemovedTemplateMatchesNoMore(t *testing.T) {
	dir := t.TempDir()
	g, people := open(t, dir)
	e := enrol(t, g, "a", sample(1, 0, 0))
	_, err := g.RemoveTemplates(e.Person.ID, e.Added[0], "absent")
	require.ErrorIs(t, err, store.ErrNotFound)
	require.Equal(t, "a", named(g, sample(1, 0, 0)), "all or none")

	_, err = g.RemoveTemplates(e.Person.ID, e.Added...)
	require.NoError(t, err)
	require.Empty(t, named(g, sample(1, 0, 0)))
	_, err = people.Crop(e.Person.ID, e.Added[0])
	require.ErrorIs(t, err, store.ErrNotFound)
	require.NoError(t, people.Close())
	g, _ = open(t, dir)
	require.Equal(t, []Person{{ID: e.Person.ID, Name: "a"}}, g.People())
}
