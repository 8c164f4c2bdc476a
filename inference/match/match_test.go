package match

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/face"
)

var (
	portrait = face.Traits{Width: 400, Posed: true, Clarity: 1, Picture: [2]int{1536, 2048},
		Tone: face.Tone{Brightness: 140, Contrast: 38, Skin: face.Tint{0.3, -0.25}, Shade: face.Tint{0.3, -0.3}}}
	atTheDoor = face.Traits{Width: 80, Clarity: 1, Picture: [2]int{800, 600}, Video: true,
		Tone: face.Tone{Brightness: 60, Contrast: 18, Skin: face.Tint{0.35, 0}, Shade: face.Tint{0.2, 0.35}}}
)

func with(t face.Traits, change func(*face.Traits)) face.Traits {
	change(&t)
	return t
}

func threshold(level Level, template, probe face.Traits) float32 {
	return Verify(level, face.Sample{Embedding: face.Embedding{1}, Traits: template}, face.Sample{Embedding: face.Embedding{1}, Traits: probe}).Threshold
}

func TestTheThresholdFollowsTheCircumstances(t *testing.T) {
	mask := func(t *face.Traits) { t.Masked = true }
	faint := func(t *face.Traits) { t.Clarity = 0.7 }
	snapshot := with(atTheDoor, func(t *face.Traits) { t.Video, t.Posed, t.Width, t.Picture = false, true, 200, [2]int{400, 400} })
	for name, c := range map[string]struct {
		template, probe face.Traits
		want            float64
	}{
		"a portrait":                        {portrait, atTheDoor, 0.38},
		"a frame of a camera":               {with(portrait, func(t *face.Traits) { t.Video = true }), atTheDoor, 0.57},
		"a whole snapshot, in any light":    {with(portrait, func(t *face.Traits) { t.Picture = atTheDoor.Picture }), atTheDoor, 0.57},
		"a cropped snapshot, enhanced":      {with(portrait, func(t *face.Traits) { t.Posed = false }), atTheDoor, 0.57},
		"a whole snapshot, enlarged":        {with(portrait, func(t *face.Traits) { t.Width, t.Picture = 200, [2]int{1920, 1440} }), atTheDoor, 0.57},
		"a cropped snapshot":                {snapshot, atTheDoor, 0.57},
		"a cropped snapshot, at dusk":       {snapshot, with(atTheDoor, func(t *face.Traits) { t.Tone = face.Tone{Brightness: 30, Contrast: 9} }), 0.57},
		"two photos from one sitting":       {portrait, portrait, 0.57},
		"two faint faces":                   {with(portrait, faint), with(atTheDoor, faint), 0.41},
		"a clear face and a faint one":      {portrait, with(atTheDoor, faint), 0.35},
		"a mask at the door":                {portrait, with(atTheDoor, mask), 0.35},
		"a mask, against the door's camera": {snapshot, with(atTheDoor, mask), 0.57},
		"two masks":                         {with(portrait, mask), with(atTheDoor, mask), 0.48},
		"infrared":                          {portrait, with(atTheDoor, func(t *face.Traits) { t.Grey = true }), 0.6},
	} {
		require.InDelta(t, c.want, threshold(Standard, c.template, c.probe), 1e-3, name)
	}
	require.InDelta(t, 0.57, threshold(Relaxed, snapshot, atTheDoor), 1e-3, "no level lets one camera's look-alikes in")
}

func TestALowThresholdDoesNotTakeAFaceThatIsMoreLikeSomeoneElse(t *testing.T) {
	index := NewIndex(Standard)
	index.Set("by portrait", []Template{{Sample: face.Sample{Embedding: face.Embedding{1, 0, 0}, Traits: portrait}}})
	index.Set("by camera", []Template{{Sample: face.Sample{Embedding: face.Embedding{0, 1, 0}, Traits: atTheDoor}}})
	search := func(a, b float32) Result {
		return index.Search(face.Sample{Embedding: face.Embedding{a, b, 0}, Traits: atTheDoor})
	}
	require.True(t, search(0.5, 0.3).Accepted())
	require.False(t, search(0.5, 0.55).Accepted())
}

func TestStricterLevelsAndLargerGalleriesNeverLowerAThreshold(t *testing.T) {
	traits := rapid.Custom(func(t *rapid.T) face.Traits {
		v := rapid.SliceOfN(rapid.Float32Range(0, 1), 6, 6).Draw(t, "values")
		is := rapid.SliceOfN(rapid.Bool(), 3, 3).Draw(t, "flags")
		return face.Traits{Width: 400 * v[0], Clarity: v[1], Masked: is[0], Grey: is[1], Video: is[2],
			Tone: face.Tone{Brightness: 255 * v[2], Contrast: 80 * v[3], Skin: face.Tint{v[4], v[5]}}}
	})
	rapid.Check(t, func(t *rapid.T) {
		a, b := traits.Draw(t, "template"), traits.Draw(t, "probe")
		require.GreaterOrEqual(t, threshold(Relaxed, a, b), float32(LeastThreshold-1e-6))
		require.LessOrEqual(t, threshold(Relaxed, a, b), threshold(Standard, a, b)+1e-6)
		require.Less(t, threshold(Standard, a, b), threshold(Strict, a, b))
		require.GreaterOrEqual(t, min(Relaxed.surcharge(&a, &b), Strict.surcharge(&a, &b)), float32(leastSurcharge))
		size := rapid.IntRange(0, 1e6).Draw(t, "size")
		require.LessOrEqual(t, Standard.base(size), Standard.base(size+1))
		require.GreaterOrEqual(t, Standard.Odds(size), 5000)
	})
	require.Equal(t, []int{500, 5000, 50000}, []int{Relaxed.Odds(1000), Standard.Odds(1000), Strict.Odds(1000)})
}

func TestRankIsASortOfEveryOwner(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		direction := func(degrees int) face.Sample {
			sin, cos := math.Sincos(float64(degrees) * math.Pi / 180)
			return face.Sample{Embedding: face.Embedding{float32(cos), float32(sin)}, Traits: portrait}
		}
		index, probe := NewIndex(Standard), direction(0)
		angles := rapid.SliceOfNDistinct(rapid.IntRange(0, 170), 2, 20, rapid.ID).Draw(t, "angles")
		for _, a := range angles {
			index.Set(fmt.Sprint(a), []Template{{Sample: direction(179)}, {Sample: direction(a)}})
		}
		index.Set(fmt.Sprint(angles[0]), nil)
		angles = slices.SortedFunc(slices.Values(angles[1:]), cmp.Compare)
		require.Equal(t, 2*len(angles), index.Size())

		count := rapid.IntRange(1, 5).Draw(t, "count")
		ranked := index.Rank(probe, count)
		require.Len(t, ranked, min(count, len(angles)))
		for i, r := range ranked {
			require.Equal(t, fmt.Sprint(angles[i]), r.Owner)
			require.False(t, i > 0 && r.Accepted())
		}
		if len(angles) > 1 {
			require.InDelta(t, ranked[0].Score-probe.Score(direction(angles[1]).Embedding), ranked[0].Lead, 1e-3)
		}
	})
}

// faces draws embeddings. One that is like another has that cosine with it, nearly.
type faces struct{ *rand.Rand }

func (f faces) like(other face.Embedding, cosine float32, traits face.Traits) face.Sample {
	v := make([]float32, 512)
	for i := range v {
		v[i] = float32(f.NormFloat64() * math.Sqrt(float64(1-cosine*cosine)/512))
	}
	for i, x := range other {
		v[i] += cosine * x
	}
	return face.Sample{Embedding: face.Unit(v), Traits: traits}
}

func TestALargeGalleryDecidesAsAnExactSearchWould(t *testing.T) {
	f, index := faces{rand.New(rand.NewPCG(1, 1))}, NewIndex(Standard)
	for i := range 10 * shortlist {
		index.Set(fmt.Sprint(i), []Template{{Sample: f.like(nil, 0, portrait)}})
	}
	accepted := 0
	for trial := range 30 {
		probe := f.like(nil, 0, atTheDoor)
		for _, id := range []int{f.IntN(10 * shortlist), f.IntN(10 * shortlist)} {
			index.Set(fmt.Sprint(id), []Template{{Sample: f.like(nil, 0, portrait)}, {Sample: f.like(probe.Embedding, 0.35+0.25*f.Float32(), portrait)}})
		}
		var exact []Result
		for id := range index.first {
			exact = append(exact, index.Compare(id, probe))
		}
		slices.SortFunc(exact, func(a, b Result) int { return cmp.Compare(b.Excess(), a.Excess()) })
		exact[0].Lead = exact[0].Excess() - exact[1].Excess()
		require.Equal(t, exact[0], index.Search(probe), trial)
		if exact[0].Accepted() {
			accepted++
		}
	}
	require.InDelta(t, 15, accepted, 12, "the trials must go both ways")
}

func TestTheSieveFollowsEveryChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, index := faces{rand.New(rand.NewPCG(1, 1))}, NewIndex(Standard)
		for _, change := range rapid.SliceOf(rapid.IntRange(0, 15)).Draw(t, "changes") {
			templates := make([]Template, change%4)
			for i := range templates {
				templates[i].Sample = f.like(nil, 0, portrait)
			}
			index.Set(fmt.Sprint(change/4), templates)
		}
		size := 0
		for _, r := range index.first {
			for ; r != nil; r = r.next {
				near := r.sieve.near(r.embedding, 1, 0).sorted
				require.Len(t, near, 1)
				require.Same(t, r, r.sieve.rows[near[0].row()])
				require.Len(t, r.sieve.near(r.embedding, shortlist, 0).sorted, index.Size())
				size++
			}
		}
		require.Equal(t, size, index.Size())
	})
}

func TestARivalIsFoundBehindACrowdWhoseSignsAreNearer(t *testing.T) {
	f, index := faces{rand.New(rand.NewPCG(2, 1))}, NewIndex(Standard)
	probe := f.like(nil, 0, atTheDoor)
	// bend keeps a face's signs, and lowers its score by making one value large.
	bend := func(s face.Sample) face.Sample {
		s.Embedding[f.IntN(512)] *= 1000
		s.Embedding = face.Unit(s.Embedding)
		return s
	}
	for i := 0; index.Size() < 2*shortlist; i++ {
		if s := bend(f.like(probe.Embedding, 0.7, portrait)); probe.Score(s.Embedding) < 0.3 {
			index.Set(fmt.Sprint(i), []Template{{Sample: s}})
		}
	}
	index.Set("first", []Template{{Sample: f.like(probe.Embedding, 0.5, portrait)}})
	require.True(t, index.Search(probe).Accepted())
	index.Set("rival", []Template{{Sample: f.like(probe.Embedding, 0.5, portrait)}})
	require.False(t, index.Search(probe).Accepted())
}

func BenchmarkSearch(b *testing.B) {
	f := faces{rand.New(rand.NewPCG(1, 1))}
	for _, size := range []int{10, 1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			index, probes := NewIndex(Standard), make([]face.Sample, 1000)
			for i := range probes {
				probes[i] = f.like(nil, 0, atTheDoor)
			}
			for i := range size {
				index.Set(fmt.Sprint(i), []Template{{Sample: f.like(nil, 0, portrait)}})
			}
			for i := 0; b.Loop(); i++ {
				index.Search(probes[i%len(probes)])
			}
		})
	}
}
